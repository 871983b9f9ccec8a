"""Write tables into the manual, between `<!-- table: NAME -->` and `<!-- end -->`."""

import re


def _find_table(docs, name):
    """Return the page that has the table `name`, and a match of the text between its markers."""
    # Only table rows match, so a missing end marker cannot extend the match to the next table.
    pattern = re.compile(rf"<!-- table: {re.escape(name)} -->\n((?:\|.*\n|\n)*)<!-- end -->")
    for page in sorted(docs.glob("*.md")):
        if match := pattern.search(page.read_text("utf-8")):
            return page, match
    raise LookupError(f"no page in {docs} has the markers of the table {name}")


def _format_row(cells):
    return f"| {' | '.join(map(str, cells))} |\n"


def read_rows(docs, name):
    lines = _find_table(docs, name)[1][1].strip().splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:]]


def replace_table(docs, name, header, rows):
    page, match = _find_table(docs, name)
    (start, end), table = match.span(1), map(_format_row, [header, ["---"] * len(header), *rows])
    page.write_text(f"{match.string[:start]}\n{''.join(table)}\n{match.string[end:]}", "utf-8")


def write_table(docs, name, header, rows):
    """Print and save each of `rows` as it is measured, so that a later failure loses none."""
    _find_table(docs, name)  # fail before measuring anything
    print(f"\n{_format_row(header)}", end="", flush=True)
    measured = []
    for row in rows:
        print(_format_row(row), end="", flush=True)
        measured.append(row)
        replace_table(docs, name, header, measured)


def format_ratio(ratio):
    return f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.2f}x" if ratio < 2 else f"{ratio:.1f}x"
