"""Signs that rows with different ids are scans or views of one sample: one module a sign.

Each gives integer codes, equal for the rows that it joins.
"""
