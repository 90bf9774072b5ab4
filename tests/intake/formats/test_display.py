"""A workbook of any format is read as its author saw it."""

from functools import partial

import pytest
import xlwt
from odf import opendocument, table, text

from tests.intake.files import in_xml_2003, read, saved, take, xlsx

HEAD = ["order_id", "order_date", "sku", "quantity", "unit_price", "region"]
ROWS = [["S1", "2013-03-04", 17, 2, 1.5, "North"], ["S2", "2013-03-04", "B", 3, 1.5, None]]
FORMATS = {
    "0000": "0017",
    "0": "17",
    "00-00": "00-17",
    '"A0-"000': "A0-017",
    r"\K\ 0": "K 17",
    "#,##0.00": "17",
}


# Each has the sku and the quantity of its first row in the format given, and the region merged over both rows.
def as_xlsx(number_format):
    def edit(book):
        book.active["C2"].number_format = book.active["D2"].number_format = number_format
        book.active.merge_cells("F2:F3")

    return xlsx([HEAD, *ROWS], edit=edit)


def as_xls(number_format):
    sheet = (book := xlwt.Workbook()).add_sheet("Data", cell_overwrite_ok=True)
    for down, row in enumerate([HEAD, *ROWS]):
        for across, cell in enumerate(row):
            sheet.write(down, across, cell, xlwt.easyxf(num_format_str=number_format if down == 1 else "General"))
    sheet.write_merge(1, 2, 5, 5, "North")
    return saved(book.save)


def as_ods(number_format):
    (book := opendocument.OpenDocumentSpreadsheet()).spreadsheet.addElement(sheet := table.Table(name="Data"))
    sheet.addElement(table.TableRow(numberrowsrepeated=3))
    on_screen = {17: "17.00" if "." in number_format else FORMATS[number_format], 2: "002"}
    for row in [HEAD, *ROWS]:
        sheet.addElement(line := table.TableRow())
        line.addElement(table.TableCell(numbercolumnsrepeated=2))
        for value in filter(None, row):
            make = partial(table.TableCell, numberrowsspanned=2 if value == "North" else 1)
            line.addElement(
                cell := make(valuetype="string") if isinstance(value, str) else make(valuetype="float", value=value)
            )
            cell.addElement(text.P(text=on_screen.get(value, value)))
    return saved(book.write)


@pytest.mark.parametrize("write", [as_xlsx, as_xls, as_ods])
@pytest.mark.parametrize("number_format", FORMATS)
def test_a_code_is_as_shown_an_amount_as_stored_and_a_merged_label_in_each_row(write, number_format):
    _, rows = take(write(number_format))
    assert [(row[2], row[3], row[6]) for row in rows] == [(FORMATS[number_format], 2, "North"), ("B", 3, "North")]


def formatted(*formats):
    """A workbook with a quantity of 5,000 in each format, and then an empty cell that is formatted in tonnes."""

    def edit(book):
        for row, number_format in enumerate([*formats, '0 "t"'], 2):
            book.active.cell(row, 2).number_format = number_format

    return xlsx([["sku", "qty", "uom"], *([f"A{at}", 5000, "x"] for at in range(len(formats)))], edit=edit)


@pytest.mark.parametrize(
    "formats",
    [
        ('0 "kg"', '#,##0.0" KG"', "General"),
        ('0 "pc"', '0 "pcs"'),
        ('0,"k"', '0.0,,"M"'),
        ("[$$-1009]0.00", "[$$-C0C]0.00", '"$"0.00'),
        ("0.00 [$€-407]", "0.00 [$€-40C]"),
    ],
)
def test_formats_may_spell_one_unit_or_currency_in_several_ways(formats):
    assert read(formatted(*formats), "sku:code qty:decimal")[1] == [f"A{at},5000" for at in range(len(formats))]


@pytest.mark.parametrize(
    ("formats", "words"),
    [
        (('0 "kg"', r"0\ \g"), "row 2 '5000 kg', row 3 '5000 g'"),
        (('General" kg"', 'General" lb"'), "row 3 '5000 lb'"),
        (("[$$-1009]0.00", "[$$-1009]0", "[$$-409]0.00"), "row 4 '5000 USD'"),
        (("0 [$kr-41D]", "0 [$kr-41D]", "[$kr.-406] 0"), "row 4 '5000 DKK'"),
    ],
)
def test_units_or_currencies_that_only_formats_tell_apart_are_not_added_up(formats, words):
    assert words in read(formatted(*formats), "sku:code qty:decimal")[0].reason


def test_a_formats_unit_must_be_the_columns_unless_each_row_says_its_own():
    workbook = formatted('0 "kg"', '0 "g"')
    assert read(workbook, "sku:code qty:decimal", qty={"unit": "kg"}, tolerate="50%")[1] == ["A0,5000"]
    assert "'5000 g'" in read(formatted('0 "g"'), "sku:code qty:decimal", qty={"unit": "kg"})[0].reason
    assert len(read(workbook, "sku:code qty:decimal uom:code")[1]) == 2


@pytest.mark.parametrize(("shown", "is_taken"), [("5,000.0 kg", True), ("5k", True), ("5,000 g", False)])
def test_an_ods_cell_shows_its_unit(shown, is_taken):
    (book := opendocument.OpenDocumentSpreadsheet()).spreadsheet.addElement(sheet := table.Table(name="Data"))
    for sku, qty in [("sku", "qty"), ("A", "5000 kg"), ("B", shown)]:
        sheet.addElement(line := table.TableRow())
        for value in (sku, qty):
            stored = {"valuetype": "float", "value": 5000} if value[0] == "5" else {"valuetype": "string"}
            line.addElement(cell := table.TableCell(**stored))
            cell.addElement(text.P(text=value))
    assert read(saved(book.write), "sku:code qty:decimal")[0].ok == is_taken


def xls_with_formulas():
    book = xlwt.Workbook()
    book.add_sheet("Cover").write(0, 0, xlwt.Formula("1+1"))
    sheet = book.add_sheet("Data")
    for down, row in enumerate([["sku", "qty"], ["A", 5], ["B", xlwt.Formula("B2*2")]]):
        for across, cell in enumerate(row):
            sheet.write(down, across, cell)
    return saved(book.save)


def test_an_xls_formula_that_was_never_calculated_is_not_an_empty_cell():
    reason = read(xls_with_formulas(), "sku:code qty:integer?")[0].reason
    assert "1 of 2 rows is bad" in reason
    assert "saved without its result: row 3" in reason


def test_an_xls_formula_that_a_spreadsheet_has_calculated_may_give_nothing():
    # The record that names the last program to calculate takes the place of two of the same length together.
    backup_and_hidden = bytes.fromhex("4000 0200 0000  8d00 0200 0000")
    workbook = xls_with_formulas().replace(backup_and_hidden, bytes.fromhex("c101 0800 c101 0000 548d 0100"))
    assert read(workbook, "sku:code qty:integer?")[1] == ["A,5", "B,"]


@pytest.mark.parametrize(("second", "rows"), [(0, None), (7, ["A,0", "A,7"])])
def test_zeros_in_xml_2003_are_placeholders_unless_a_formula_of_their_column_gives_more(second, rows):
    head = "".join(f'<Cell><Data ss:Type="String">{name}</Data></Cell>' for name in ("sku", "qty"))
    line = '<Row><Cell><Data ss:Type="String">A</Data></Cell><Cell ss:Formula="=RC[1]">{}</Cell></Row>'
    lines = "".join(line.format(f'<Data ss:Type="Number">{result}</Data>') for result in (0, second))
    assert read(in_xml_2003(f"<Row>{head}</Row>{lines}"), "sku:code qty:integer")[1] == rows
