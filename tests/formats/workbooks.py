"""The same sheets written as each kind of workbook. A sheet maps (row, column), counted from 0, to a value."""

import datetime as dt
import struct
import zipfile
from xml.sax.saxutils import escape, quoteattr

import xlsxwriter
import xlwt

KINDS = ["xlsx", "xlsm", "xlsb", "xls", "ods"]
# Excel's own numbers for these formats, and their spellings.
FORMATS = {
    dt.date: (14, "yyyy-mm-dd"),
    dt.datetime: (22, "yyyy-mm-dd hh:mm:ss"),
    dt.time: (21, "hh:mm:ss"),
    dt.timedelta: (46, "[h]:mm:ss"),
}
DIV_0 = ZeroDivisionError()


def cells(rows):
    return {(r, c): value for r, row in enumerate(rows) for c, value in enumerate(row) if value is not None}


def write(path, sheets, hidden=(), epoch_1904=False):
    sheets = {name: sheet if isinstance(sheet, dict) else cells(sheet) for name, sheet in sheets.items()}
    writer = {".xlsx": _xlsx, ".xlsm": _xlsx, ".xlsb": _xlsb, ".xls": _xls, ".ods": _ods}[path.suffix]
    writer(path, sheets, hidden, dt.datetime(1904, 1, 1) if epoch_1904 else dt.datetime(1899, 12, 30))
    return path


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def edit_member(path, name, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    assert old in members[name]
    return write_zip(path, members | {name: members[name].replace(old, new)})


def _serial(value, epoch):
    if type(value) is dt.date:
        value = dt.datetime.combine(value, dt.time())
    if type(value) is dt.time:
        value = dt.datetime.combine(epoch, value)
    return (value if type(value) is dt.timedelta else value - epoch) / dt.timedelta(days=1)


def _xlsx(path, sheets, hidden, epoch):
    with xlsxwriter.Workbook(path, {"date_1904": epoch.year == 1904, "in_memory": True}) as book:
        formats = {kind: book.add_format({"num_format": spelling}) for kind, (_, spelling) in FORMATS.items()}
        for name, content in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.hide() if name in hidden else sheet.activate()
            for place, value in content.items():
                if value is DIV_0:
                    sheet.write_formula(*place, "=1/0", None, "#DIV/0!")
                elif type(value) in FORMATS:
                    sheet.write_number(*place, _serial(value, epoch), formats[type(value)])
                else:
                    sheet.write(*place, value)


def _xls(path, sheets, hidden, epoch):
    book = xlwt.Workbook()
    book.dates_1904 = epoch.year == 1904
    formats = {kind: xlwt.easyxf(num_format_str=spelling) for kind, (_, spelling) in FORMATS.items()}
    for name, content in sheets.items():
        sheet = book.add_sheet(name)
        sheet.visibility = int(name in hidden)
        for (row, column), value in content.items():
            if value is DIV_0:
                sheet.row(row).set_cell_error(column, "#DIV/0!")
            elif type(value) in FORMATS:
                sheet.write(row, column, _serial(value, epoch), formats[type(value)])
            else:
                sheet.write(row, column, value)
    book.save(path)


def _record(kind, body=b""):
    def seven_bits(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + seven_bits(number >> 7)

    return seven_bits(kind) + seven_bits(len(body)) + body


def _wide(text):
    units = text.encode("utf-16-le")
    return struct.pack("<I", len(units) // 2) + units


def _xlsb_cell(column, value, epoch):
    style = [*FORMATS].index(type(value)) + 1 if type(value) in FORMATS else 0
    start = struct.pack("<II", column, style)
    if value is DIV_0 or isinstance(value, bool):
        return _record(3, start + b"\x07") if value is DIV_0 else _record(4, start + bytes([value]))
    if isinstance(value, str):
        return _record(6, start + _wide(value))
    return _record(5, start + struct.pack("<d", _serial(value, epoch) if style else value))


def _xlsb(path, sheets, hidden, epoch):
    """No library writes this kind, so these are the few records of [MS-XLSB] that a sheet of values needs."""
    schema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    members, listed, links = {}, b"", ""
    for at, (name, content) in enumerate(sheets.items(), 1):
        listed += _record(0x9C, struct.pack("<II", name in hidden, at) + _wide(f"rId{at}") + _wide(name))
        links += f'<Relationship Id="rId{at}" Type="{schema}/worksheet" Target="worksheets/sheet{at}.bin"/>'
        body = b"".join(
            _record(0, struct.pack("<I13x", row)) + _xlsb_cell(column, content[row, column], epoch)
            for row, column in sorted(content)
        )
        start = _record(0x81) + _record(0x94, bytes(16)) + _record(0x91)
        members[f"xl/worksheets/sheet{at}.bin"] = start + body + _record(0x92) + _record(0x82)
    properties = _record(0x99, struct.pack("<I8x", epoch.year == 1904))
    members["xl/workbook.bin"] = properties + listed + _record(0x90) + _record(0x9D, bytes(26)) + _record(0x84)
    members["xl/_rels/workbook.bin.rels"] = f"<Relationships>{links}</Relationships>"
    root = f'<Relationship Id="rId1" Type="{schema}/officeDocument" Target="xl/workbook.bin"/>'
    members["_rels/.rels"] = f"<Relationships>{root}</Relationships>"
    styles = [_record(0x2F, struct.pack("<HH12x", 0, number)) for number, _ in [(0, ""), *FORMATS.values()]]
    members["xl/styles.bin"] = _record(0x269, struct.pack("<I", len(styles))) + b"".join(styles)
    write_zip(path, members)


def _ods_cell(value):
    def cell(kind, attribute, text):
        return f'<table:table-cell office:value-type="{kind}" office:{attribute}="{text}"/>'

    if value is DIV_0:
        attributes = 'table:formula="of:=1/0" office:value-type="string" calcext:value-type="error"'
        return f'<table:table-cell {attributes} office:string-value=""><text:p>#DIV/0!</text:p></table:table-cell>'
    if isinstance(value, str):
        paragraphs = "".join(f"<text:p>{escape(line)}</text:p>" for line in value.split("\n"))
        return f'<table:table-cell office:value-type="string">{paragraphs}</table:table-cell>'
    if isinstance(value, bool):
        return cell("boolean", "boolean-value", str(value).lower())
    if isinstance(value, dt.date):
        return cell("date", "date-value", value.isoformat())
    if isinstance(value, dt.time | dt.timedelta):
        seconds = round(_serial(value, dt.datetime.min) * 86400)
        return cell("time", "time-value", f"PT{seconds // 3600:02}H{seconds // 60 % 60:02}M{seconds % 60:02}S")
    return cell("float", "value", value)


def _ods(path, sheets, hidden, epoch):
    tables = ""
    for name, content in sheets.items():
        rows, last_row = "", -1
        for row in sorted({row for row, _ in content}):
            if gap := row - last_row - 1:
                rows += f'<table:table-row table:number-rows-repeated="{gap}"><table:table-cell/></table:table-row>'
            line, last_row, last_column = "", row, -1
            for column in sorted(column for other, column in content if other == row):
                if gap := column - last_column - 1:
                    line += f'<table:table-cell table:number-columns-repeated="{gap}"/>'
                line, last_column = line + _ods_cell(content[row, column]), column
            rows += f"<table:table-row>{line}</table:table-row>"
        style = "hidden" if name in hidden else "shown"
        tables += f'<table:table table:name={quoteattr(name)} table:style-name="{style}">{rows}</table:table>'
    write_ods(path, tables)


def write_ods(path, tables, manifest=""):
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    style = '<style:style style:name="hidden"><style:table-properties table:display="false"/></style:style>'
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    entry = f'<manifest:file-entry manifest:full-path="/" manifest:media-type="{kind}"/>'
    members = {
        "mimetype": kind,
        "META-INF/manifest.xml": f"<manifest:manifest>{entry}{manifest}</manifest:manifest>",
        "content.xml": f"<office:document-content>{style}{body}</office:document-content>",
    }
    return write_zip(path, members)
