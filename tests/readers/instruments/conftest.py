"""Writers for instrument files, made from each format's specification. Every file holds X and Y."""

import io
import itertools
import struct

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io

X = np.arange(1000.0, 1080.0, 2)
Y = np.round((0.5 + 0.25 * np.sin(X / 9 + np.arange(3)[:, None])) * 4096) / 4096  # exact in every format


def squeezed(value, positive="@ABCDEFGHI", negative=" abcdefghi"):
    digits = str(abs(value))
    return (negative if value < 0 else positive)[int(digits[0])] + digits[1:]


def jcamp_line(values, form):
    if form == "AFFN":
        return "".join(f" {value:.6E}" for value in values)
    if form == "PAC":
        return "".join(f"{value:+d}" for value in values)
    tokens = [squeezed(value) for value in values]
    if "DIF" in form:
        tokens[1:] = [squeezed(step, "%JKLMNOPQR", " jklmnopqr") for step in np.diff(values)]
    runs = [(token, len(list(run))) for token, run in itertools.groupby(tokens)]
    if "DUP" in form:
        return "".join(token + (squeezed(count, " STUVWXYZs") if count > 1 else "") for token, count in runs)
    return "".join(tokens)


class Files:
    x, y = X, Y

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def jcamp_block(self, counts, form="DIFDUP", title="one", **labels):
        x = 1000.0 + 2 * np.arange(len(counts))
        labels = {
            "JCAMP-DX": "4.24 $$ a comment",
            "XUNITS": "NANOMETERS",
            "YUNITS": "ABSORBANCE",
            "XFACTOR": 0.5,
            "YFACTOR": 1 / 4096,
            "FIRSTX": x[0],
            "LASTX": x[-1],
            "NPOINTS": len(x),
            "FIRSTY": counts[0] / 4096,
        } | labels
        overlap = "DIF" in form
        lines = [
            f"{x[at] * 2:.0f}{jcamp_line(counts[at : at + 12 + overlap], form)}"
            for at in range(0, len(x), 12)
        ]
        header = [f"##{label}= {value}" for label, value in ({"TITLE": title} | labels).items()]
        return "\r\n".join([*header, "##XYDATA=(X++(Y..Y))", *lines, "##END=", ""])

    def jcamp(self):
        blocks = [self.jcamp_block([int(v) for v in row * 4096], title=f"s{at}") for at, row in enumerate(Y)]
        return self.write(
            "a.jdx", "##TITLE=all\n##DATA TYPE=LINK\n##BLOCKS=3\n" + "".join(blocks) + "##END=\n"
        )

    def spc(self, order="<", kind="i4", axis="even", x_type=3, y_type=2):
        flags = 0x04 | {"even": 0, "stored": 0x80, "own": 0xC0}[axis] | (kind == "i2")
        exponent = -128 if kind == "f4" else 7
        x = X.astype(order + "f4").tobytes()
        fields = (
            flags,
            0x4B + (order == ">"),
            5,
            exponent,
            0 if axis == "own" else len(X),
            X[0],
            X[-1],
            len(Y),
        )
        data = struct.pack(f"{order}BBBbIddIBB", *fields, x_type, y_type).ljust(512, b"\0")
        data += x if axis == "stored" else b""
        for at, row in enumerate(Y):
            own = -128 if kind == "f4" else 1 + at
            scale = 1 if kind == "f4" else 2.0 ** (8 * int(kind[1]) - own)
            data += struct.pack(f"{order}BbH12xI12x", 0, own, at, len(X)) + (x if axis == "own" else b"")
            data += (row * scale).astype(order + kind).tobytes()
        return self.write("a.spc", data)

    def old_spc(self):
        data = struct.pack("<BBhfffBB", 0x04, 0x4D, 2, len(X), X[0], X[-1], 3, 2).ljust(224, b"\0")
        for row in Y:
            words = [struct.pack("<HH", *divmod(int(value * 2**30), 2**16)) for value in row]
            data += struct.pack("<Bb30x", 0, 2) + b"".join(words)
        return self.write("old.spc", data)

    def asd(self, version=b"as7", kind=1, reference=True, name="a.asd"):
        header = bytearray(version.ljust(484, b"\0"))
        struct.pack_into("<B4xffB4xH", header, 186, kind, X[0], 2, 2, len(X))
        if version == b"ASD":
            return self.write(name, header + Y[0].tobytes())
        white = np.full(len(X), 1024.0)
        between = struct.pack("<HddH5s", 0xFFFF * reference, 0, 0, 5, b"panel")
        return self.write(name, header + (Y[0] * white).tobytes() + between + (white * reference).tobytes())

    def opus(self, results=((4, Y[0]),)):
        """`results` are kinds of block and their values, in the order that they were made."""
        blocks = []
        for kind, y in results:
            fields = {"DPF": 1, "NPT": len(y), "FXV": X[0] / 1000, "LXV": X[-1] / 1000, "CSF": 2.0}
            status = b"".join(
                key.encode()
                + (struct.pack("<xhhi", 0, 2, v) if isinstance(v, int) else struct.pack("<xhhd", 1, 4, v))
                for key, v in (fields | {"MXY": y.max(), "MNY": y.min()}).items()
            )
            status += b"DXU\0\x03\0\x02\0MI\0\0END\0\0\0\0\0"
            blocks += [(15 | kind << 10, (y / 2).astype("<f4").tobytes()), (31 | kind << 10, status)]
        at, directory = 24 + 12 * len(blocks), b""
        for code, body in blocks:
            directory += struct.pack("<3i", code, len(body) // 4, at)
            at += len(body)
        header = b"\x0a\x0a\xfe\xfe" + struct.pack("<d3i", 920622, 24, len(blocks), len(blocks))
        return self.write("a.0", header + directory + b"".join(body for _, body in blocks))

    def foss(self):
        from wai.spectralio.api import Spectrum
        from wai.spectralio.cal import Writer

        labs = [{"fat": 1.5, "protein": 20.1}, {"protein": 21.0}, {"fat": 3.0, "protein": 22.0}]
        spectra = [Spectrum(f"00{at}", X.tolist(), Y[at].tolist(), lab) for at, lab in enumerate(labs)]
        options = (
            "--constituents fat protein --segment-widths 30 10 --start-points 1000 1060 --increments 2 2"
        )
        Writer(options.split()).write(spectra, str(self.folder / "a.cal"))
        return self.folder / "a.cal"

    def matlab(self, compressed=False, **variables):
        lab = {"fat": [[1.5], [2], [3]], "sample_id": np.array(["a", "b", "c"], dtype=object)}
        buffer = io.BytesIO()
        scipy.io.savemat(
            buffer, variables or {"X": Y, "wavelengths": X, "lab": lab}, do_compression=compressed
        )
        return self.write("a.mat", buffer.getvalue())

    def packed_matlab(self):
        return self.matlab(compressed=True)

    def envi(self, interleave="bil", dtype="<f4", cube=Y[None], x=X, extra=""):
        order = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}[interleave]
        self.write("cube.raw", b"skip" + cube.transpose(order).astype(dtype).tobytes())
        return self.write(
            "cube.hdr",
            f"ENVI\nlines = {cube.shape[0]}\nsamples = {cube.shape[1]}\nbands = {len(x)}\nheader offset = 4\n"
            f"data type = {4 if 'f' in dtype else 12}\ninterleave = {interleave}\n"
            f"byte order = {int(dtype[0] == '>')}\n{extra}\nwavelength = {{\n{', '.join(map(str, x))}\n}}\n",
        )

    def spa(self, titles=("leaf",), x_code=3, y_code=17):
        header = struct.pack("<4xIIIff", len(X), x_code, y_code, X[0], X[-1])
        blocks = [
            block
            for title, row in zip(titles, Y, strict=False)
            for block in (
                (2, header),
                (107, title.encode().ljust(260, b"\0")),
                (3, row.astype("<f4").tobytes()),
            )
        ]
        data = b"Spectral Data File\r\n".ljust(294, b"\0") + struct.pack("<H8x", len(blocks))
        at = len(data) + 16 * len(blocks)
        for key, body in blocks:
            data += struct.pack("<BxII6x", key, at, len(body))
            at += len(body)
        return self.write("a.spa", data + b"".join(body for _, body in blocks))

    def spg(self):
        return self.spa(titles=("a", "b", "c"))

    def sp(self, x_label="nm", y_label="A", y=Y[0]):
        members = {
            -29838: struct.pack("<2d", X[0], X[-1]),
            -29836: struct.pack("<d", 2),
            -29835: struct.pack("<i", len(X)),
            -29833: struct.pack("<H", len(x_label)) + x_label.encode(),
            -29832: struct.pack("<H", len(y_label)) + y_label.encode(),
            -29828: struct.pack("<i", y.nbytes) + y.tobytes(),
        }
        body = b"".join(struct.pack("<hi2x", key, len(value) + 2) + value for key, value in members.items())
        start = b"PEPE2D constant interval DataSet file".ljust(44, b"\0")
        return self.write("a.sp", start + struct.pack("<hi", 120, len(body)) + body)

    def sed(self, headings=("Norm. DN (Ref.)", "Norm. DN (Target)", "Reflect. %"), columns=None):
        columns = [np.full(len(X), 8), 8 * Y[0], 100 * Y[0]] if columns is None else columns
        rows = ["\t".join(f"{value:.12f}" for value in row) for row in zip(X, *columns, strict=True)]
        header = [
            "Comment: Äpfel",
            "Version: 2.2",
            f"Channels: {len(X)}",
            "Data:",
            "\t".join(["Wvl", *headings]),
        ]
        return self.write("a.sed", "\r\n".join([*header, *rows, ""]))

    def sig(self, x=X):
        rows = [f"{nm:.1f}  8.00  {8 * y:.2f}  {100 * y:.12f}" for nm, y in zip(x, Y[0], strict=False)]
        return self.write(
            "a.sig", "\n".join(["/*** Spectra Vista SIG Data ***/", "name= a", "data= ", *rows, ""])
        )

    def nirscan(self):
        header = (
            "Method:,Column 1,,\nShift Vector Coefficients:,-5.5,0.04,-7e-05,,\nDigital Resolution:,40,,\n"
        )
        header += "Wavelength (nm),Absorbance (AU),Reference Signal (unitless),Sample Signal (unitless)\n"
        return self.write(
            "nano.csv", header + "".join(f"{x},{y},9000,800\n" for x, y in zip(X, Y[0], strict=True))
        )

    def ocean(self):
        body = "".join(f"{x}\t{y}\r\n" for x, y in zip(X, Y[0], strict=True)).replace(".", ",")
        header = "SpectraSuite Data File\r\nNumber of Pixels in Processed Spectrum: 40\r\n"
        marks = [f">>>>>{word} Processed Spectral Data<<<<<\r\n" for word in ("Begin", "End")]
        return self.write("ocean.txt", header + body.join(marks))

    def frame(self):
        return pd.DataFrame(Y, columns=[f"{x:g}" for x in X], index=pd.Index(["a", "b", "c"], name="id"))

    def csv(self):
        return self.write("wide.csv", self.frame().to_csv())

    def parquet(self):
        return self.write("wide.parquet", self.frame().to_parquet())

    def excel(self):
        book, buffer = openpyxl.Workbook(), io.BytesIO()
        for row in [["id", *X], *([name, *row] for name, row in zip("abc", Y, strict=True))]:
            book.active.append(row)
        book.save(buffer)
        return self.write("wide.xlsx", buffer.getvalue())


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return Files(tmp_path_factory.mktemp("instruments"))
