"""Sizes past which input is refused before it is read. docs/limits.md lists them."""

MAX_FILE_BYTES = 2 * 1024**3  # a file read whole; `predict` streams CSV and Parquet of any size
MAX_WORKBOOK_BYTES = 1024**3  # an Excel or ODS workbook, unpacked
MAX_TRAINING_ROWS = 500_000
MAX_BANDS = 20_000
MAX_PIXELS = 260_000_000
MAX_MODEL_BYTES = 1024**3  # a model file, unpacked
MAX_UPLOAD_BYTES = 64 * 1024**2
