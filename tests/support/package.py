"""A check of what Excel insists on in a package and other readers forgive. It shares no code with the writer.

`check_package(path)` asserts consistency; `changed_parts(before, after)` names the parts that differ.
"""

import posixpath
import re
import zipfile
from itertools import pairwise
from urllib.parse import unquote

from lxml import etree
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
ORDER = {
    "workbook": "fileVersion fileSharing workbookPr workbookProtection bookViews sheets functionGroups "
    "externalReferences definedNames calcPr oleSize customWorkbookViews pivotCaches smartTagPr smartTagTypes "
    "webPublishing fileRecoveryPr webPublishObjects extLst",
    "styleSheet": "numFmts fonts fills borders cellStyleXfs cellXfs cellStyles dxfs tableStyles colors extLst",
    "worksheet": "sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection "
    "protectedRanges scenarios autoFilter sortState dataConsolidate customSheetViews mergeCells phoneticPr "
    "conditionalFormatting dataValidations hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks "
    "colBreaks customProperties cellWatches ignoredErrors smartTags drawing legacyDrawing legacyDrawingHF picture "
    "oleObjects controls webPublishItems tableParts extLst",
}
CELL_LIKE = re.compile(r"[A-Z]{1,3}\d+|(R\d*)?(C\d*)?|(R\d+|C\d+|R\d*C\d+)(?!\d).*", re.IGNORECASE)


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        assert len({name.lower() for name in names}) == len(names), "a part is there twice"
        return {name: archive.read(name) for name in names}


def changed_parts(before, after):
    """The parts of `before` that `after` lacks or has with other bytes."""
    new = parts_of(after)
    return {name for name, content in parts_of(before).items() if new.get(name) != content}


def check_package(path):
    parts = parts_of(path)
    trees = {name: etree.fromstring(content) for name, content in parts.items() if name.endswith((".xml", ".rels"))}
    related = _relationships(parts, trees)
    _content_types(parts, trees["[Content_Types].xml"])
    for name, tree in trees.items():
        _order(name, tree)
        assert not any(re.fullmatch(r"ns\d+", prefix or "") for prefix in tree.nsmap), f"{name}: made-up prefix"
        for prefix in tree.get("{http://schemas.openxmlformats.org/markup-compatibility/2006}Ignorable", "").split():
            assert prefix in tree.nsmap, f"{name}: {prefix} is not declared"
        for key in tree.xpath("//@r:id | //@r:embed", namespaces={"r": R[1:-1]}):
            assert not key or key in related.get(name, {}), f"{name}: no relationship {key}"
    [book] = [target for kind, target in related[""].values() if kind == "officeDocument"]
    by_kind = dict(related[book].values())
    limits = _styles(trees[by_kind["styles"]])
    limits["strings"] = len(trees.get(by_kind.get("sharedStrings"), ()))
    sheets = [trees[related[book][tab.get(f"{R}id")][1]] for tab in trees[book].find("{*}sheets")]
    _workbook(trees[book], sheets)
    for sheet in sheets:
        _worksheet(sheet, limits)
    if "calcChain" in by_kind:
        numbers = {tab.get("sheetId") for tab in trees[book].find("{*}sheets")}
        assert {cell.get("i") for cell in trees[by_kind["calcChain"]]} <= {*numbers, None}
    tabs = {tab.get("name") for tab in trees[book].find("{*}sheets")}
    for name, tree in trees.items():
        for formula in tree.iter("{*}f") if "charts/chart" in name else ():
            assert _sheets_in(formula.text) <= tabs, f"{name}: {formula.text}"
    return parts


def _relationships(parts, trees):
    related = {}
    for name in [name for name in trees if name.endswith(".rels")]:
        folder = posixpath.dirname(posixpath.dirname(name))
        source = posixpath.join(folder, posixpath.basename(name).removesuffix(".rels"))
        assert not source or source in parts, f"{name} belongs to no part"
        related[source] = {}
        for each in trees[name]:
            assert each.get("Id") not in related[source], f"{name}: {each.get('Id')} twice"
            target = posixpath.normpath(posixpath.join("/", folder, unquote(each.get("Target"))))[1:]
            assert each.get("TargetMode") == "External" or target in parts, f"{name}: {target} is missing"
            related[source][each.get("Id")] = (each.get("Type").rpartition("/")[2], target)
    targets = {target for each in related.values() for _, target in each.values()}
    orphans = {name for name in parts if name.startswith("xl/") and not name.endswith(".rels")} - targets
    assert not orphans, f"nothing leads to {orphans}"
    return related


def _content_types(parts, types):
    overrides = [each.get("PartName")[1:] for each in types.iter("{*}Override")]
    defaults = {each.get("Extension").lower() for each in types.iter("{*}Default")}
    assert len(set(overrides)) == len(overrides), "a content type is given twice"
    assert set(overrides) <= set(parts), f"content types for missing parts: {set(overrides) - set(parts)}"
    for name in set(parts) - set(overrides) - {"[Content_Types].xml"}:
        assert name.rpartition(".")[2].lower() in defaults, f"{name} has no content type"
        assert not re.fullmatch(r"xl/(worksheets|charts|drawings)/\w+\.xml", name), f"{name} has no type of its own"


def _order(name, tree):
    order = ORDER.get(etree.QName(tree).localname, "").split()
    children = [etree.QName(each).localname for each in tree.iterchildren(f"{{{etree.QName(tree).namespace}}}*")]
    if order:
        assert children == sorted(children, key=order.index), f"{name}: {children}"
        once = [each for each in children if each != "conditionalFormatting"]
        assert len(set(once)) == len(once), f"{name}: {children}"


def _styles(styles):
    sizes = {etree.QName(section).localname: len(section) for section in styles}
    for section in styles:
        assert section.get("count") in (None, str(len(section))), f"wrong count in {section.tag}"
    formats = [int(each.get("numFmtId")) for each in styles.iterfind("{*}numFmts/{*}numFmt")]
    assert len(set(formats)) == len(formats)
    for xf in styles.find("{*}cellXfs"):
        for attribute, section in {"fontId": "fonts", "fillId": "fills", "borderId": "borders"}.items():
            assert int(xf.get(attribute, 0)) < sizes[section]
        assert int(xf.get("xfId", 0)) < sizes["cellStyleXfs"]
        assert int(xf.get("numFmtId", 0)) < 164 or int(xf.get("numFmtId")) in formats
    return sizes


def _sheets_in(formula):
    found = re.findall(r""""[^"]*"|'((?:[^']|'')+)'!|(?<![#\w\]])([\w.]+)!""", formula or "")
    return {(quoted.replace("''", "'") or bare) for quoted, bare in found if (quoted or bare) and "[" not in quoted}


def _workbook(book, sheets):
    tabs = book.find("{*}sheets")
    names = [tab.get("name") for tab in tabs]
    assert len({name.lower() for name in names}) == len({tab.get("sheetId") for tab in tabs}) == len(tabs) > 0
    for name in names:
        assert 0 < len(name.encode("utf-16-le")) <= 62 and not re.search(r"[\[\]:*?/\\]|^'|'$", name), name
    view = book.find("{*}bookViews/{*}workbookView")
    active = 0 if view is None else int(view.get("activeTab", 0))
    assert tabs[active].get("state", "visible") == "visible"
    views = [sheet.find("{*}sheetViews/{*}sheetView") for sheet in sheets]
    selected = [i for i, each in enumerate(views) if each is not None and each.get("tabSelected") in ("1", "true")]
    assert selected in ([], [active]), f"tabs {selected} are grouped with {active}"
    defined = book.findall("{*}definedNames/{*}definedName")
    assert len({(each.get("name").lower(), each.get("localSheetId")) for each in defined}) == len(defined)
    for each in defined:
        name, scope = each.get("name"), each.get("localSheetId")
        assert re.fullmatch(r"(?!\d)[\w\\][\w.\\?]{0,254}", name) and not CELL_LIKE.fullmatch(name), name
        assert _sheets_in(each.text) <= set(names), f"{name}: {each.text}"
        assert scope is None or int(scope) < len(names)
        if name.startswith("_xlnm.") and scope:
            assert _sheets_in(each.text) <= {names[int(scope)]}, f"{name} belongs to another sheet"


def _worksheet(sheet, limits):
    last_row = 0
    for row in sheet.iterfind("{*}sheetData/{*}row"):
        number, last_column = int(row.get("r", last_row + 1)), 0
        assert last_row < number <= 2**20, "rows out of order"
        last_row = number
        for cell in row:
            place = coordinate_to_tuple(cell.get("r")) if cell.get("r") else (number, last_column + 1)
            assert place[0] == number and place[1] > last_column, f"{cell.get('r')} is out of order"
            last_column = place[1]
            assert int(cell.get("s", 0)) < limits["cellXfs"]
            value, formula = cell.findtext("{*}v"), cell.findtext("{*}f") or ""
            assert len(formula) <= 8192, f"the formula in {cell.get('r')} is too long"
            if cell.get("t") == "s":
                assert int(value) < limits["strings"]
            elif cell.get("t", "n") == "n" and value:
                assert re.fullmatch(r"-?[\d.]+([eE][-+]?\d+)?", value), f"{cell.get('r')} holds {value}"
    for rule in sheet.iter("{*}cfRule"):
        assert rule.get("dxfId") is None or int(rule.get("dxfId")) < limits.get("dxfs", 0)
    spans = [(int(each.get("min")), int(each.get("max"))) for each in sheet.iterfind("{*}cols/{*}col")]
    assert all(before[1] < after[0] for before, after in pairwise(spans)), "columns overlap"
    merged = set()
    for each in sheet.iterfind("{*}mergeCells/{*}mergeCell"):
        left, top, right, bottom = range_boundaries(each.get("ref"))
        cells = {(row, column) for row in range(top, bottom + 1) for column in range(left, right + 1)}
        assert not cells & merged, f"the merge {each.get('ref')} overlaps another"
        merged |= cells
