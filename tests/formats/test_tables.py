"""Each table dialect gives the same rows, and an invalid table names the line and the cause."""

import csv
import gzip
import os
import random
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lexprop.errors import InputError
from lexprop.formats.edge_file import iter_edge_batches, write_edges
from lexprop.formats.tables import table

WEIGHTED_ROWS = [("a", "b", 0.5), ("b", "c", 2.0)]
UNWEIGHTED_ROWS = [("a", "b", 1.0), ("b", "c", 1.0)]
SPECIAL_NAMES = [
    "007",
    "7",
    "NA",
    "null",
    "#x",
    '"',
    '"a"',
    "a, b; c",
    "'s",
    "=1+1",
    "'=1",
    "-",
    "\\N",
]
LONG_PREFIX = "x\ty\t1\n" * 300  # more than the rows that are sampled


def read_rows(path):
    return [tuple(row.values()) for batch in iter_edge_batches(path) for row in batch.to_pylist()]


def convert_to_batch(rows):
    return pa.record_batch([list(column) for column in zip(*rows, strict=True)], names=list("abc"))


@pytest.mark.parametrize(
    "text",
    [
        "a\tb\t0.5\nb\tc\t2",
        "\ufeffsource\ttarget\tweight\r\na\tb\t0.5\r\nb\tc\t2\r\n",
        "a\tb\t0.5\rb\tc\t2\r",
        "from,to,weight\na,b,.5\r\nb,c,2e0\n",
        '# a comment, with "a quote\n#\n\na,b,0.5\nb,c,2\n',
        '# it says,"open\na,b,0.5\nb,c,2\n',
        "# by hand\na\tb\t0.5\r\nb\tc\t2\r\n",
        "Source;Target;Weight\na;b;0,5\nb;c;2\n",
        "a;b;0,5\nb;c;2,0\n",
        "sep=;\nsource;target;weight\na;b;0,5\nb;c;2\n",
        'a,b,"0,5"\nb,c,2\n',
        "a|b|0.5\nb|c|2\n",
        "source, target, weight\na, b, 0.5\nb, c, 2\n",
        "a b 0.5\nb c 2\n",
        "  a   b  0.5 \n  b   c  2\n",
        "a b {'weight': 0.5, 'colour': 'red'}\nb c {'weight': np.float64(2.0)}\n",
        "My edges,,\n,,\nsource,target,weight\na,b,0.5\n,,\n\n  \nb,c,2\n,,\n",
        "My edges, second try\n\nsource\ttarget\tweight\na\tb\t0.5\nb\tc\t2\n",
        "weight\tnote\ttarget\tsource\n0.5\tx\tb\ta\n2\t\tc\tb\n",
        "source,target,weight,note\na,b,0.5\nb,c,2,x\n",
        ",source,target,weight\n0,a,b,0.5\n1,b,c,2.0\n",
        "Source,Target,Type,Id,Label,timeset,Weight\na,b,Undirected,0,,,0.5\nb,c,Undirected,1,,,2\n",
        '"source"\t"target"\t"weight"\n"a"\t"b"\t0.5\n"b"\t"c"\t2\n',
        '"","from","to","weight"\n"1","a","b",0.5\n"2","b","c",2\n',
        "protein1\tprotein2\tscore\na\tb\t0.5\nb\tc\t2\n",
        "a,b,0.5,,\nb,c,2,,\n",
        "sep=;\na;b;0,5\nb;c;2\n",
        '"a"\t"b"\t"0.5"\n"b"\t"c"\t"2"\n',
        ",0,1,2\n0,a,b,0.5\n1,b,c,2.0\n",
        "#source,target,weight\na,b,0.5\nb,c,2\n",
        "a,b,{'weight': 0.5, 'colour': 'red'}\nb,c,{'weight': 2}\n",
        "a\tb\t{'weight': 0.5}\nb\tc\t{'weight': 2}\n",
    ],
)
def test_read_of_each_dialect_gives_same_rows(write_file, text):
    assert read_rows(write_file("edges.txt", text)) == WEIGHTED_ROWS
    assert (
        read_rows(write_file("edges.txt.gz", gzip.compress(text.encode(), mtime=0)))
        == WEIGHTED_ROWS
    )


@pytest.mark.parametrize(
    "text",
    [
        "# Directed graph\n# FromNodeId\tToNodeId\na\tb\nb\tc\n",
        "Title\nFROM;TO\na;b\nb;c\n",
        "a b {}\nb c {}\n",
        "id,source,target\n0,a,b\n1,b,c\n",
    ],
)
def test_read_without_weight_column_gives_unit_weights(write_file, text, caplog):
    assert read_rows(write_file("edges.txt", text)) == UNWEIGHTED_ROWS
    assert not caplog.text


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("from\tto\t3\n", [("from", "to", 3)]),
        ("a\tb\nfrom\tto\n", [("a", "b", 1), ("from", "to", 1)]),
        ("#x\tb\n# y\tc\n", [("#x", "b", 1), ("# y", "c", 1)]),
        ('"a\tb, c; d\ne"\t007\n', [('"a', "b, c; d", 1), ('e"', "007", 1)]),
        ("a,b c 1\nd e 2\nf g 3\n", [("a,b", "c", 1), ("d", "e", 2), ("f", "g", 3)]),
        ("u\tv\n", [("u", "v", 1)]),
        ("node1,node2\nnode3,x\n", [("node1", "node2", 1), ("node3", "x", 1)]),
        ("node1,node2\na,b\n", [("a", "b", 1)]),
        ("a;b;1,234\n", [("a", "b", 1.234)]),
        ("a\tb\t1,234\nb\tc\t0,5\n", [("a", "b", 1.234), ("b", "c", 0.5)]),
    ],
)
def test_read_of_ambiguous_rows_treats_them_as_data(write_file, text, rows):
    assert read_rows(write_file("edges.txt", text)) == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no rows"),
        ("source\ttarget\n", "a header, but no rows"),
        ("a\tb\t1\n\nb\tc\t-0.3\n", "line 3: the weight '-0.3' is negative"),
        ("# x\n" + LONG_PREFIX + "\na\tb\tnan\n", "line 303: the weight 'nan' is not finite"),
        ("a\tb\t1e999\n", "line 1: the weight '1e999' is not finite"),
        ('a,"b\nb",1\nc,d,heavy\n', "line 3: the weight 'heavy' is not a number"),
        ("a\tb\theavy\nb\tc\t1\n", "line 1: the weight 'heavy' is not a number"),
        (LONG_PREFIX + "a\tb\n", "line 301: the weight is missing"),
        (LONG_PREFIX + "a\tb\t\n", "line 301: the weight is missing"),
        (LONG_PREFIX + "\tb\t1\n", "line 301: the source is missing"),
        (LONG_PREFIX + "a\tb\t1\t\t2\n", "line 301: expected 3 columns, but found 5"),
        ('a,b\nc,""\n', "line 2: the target is missing"),
        ('a,b\r\n"",c\n', "line 2: the source is missing"),
        ("a\tb\nb\tc\t2\n", "line 2: expected 2 columns, but found 3"),
        ("a\nb\tc\t2\nc\td\t2\n", "line 1: expected a source and a target"),
        ("target\tweight\nb\t1\n", "line 1: a column is missing"),
        ("0\ta\tb\t1\n", "line 1: with 4 columns, the table needs a header"),
        ("source,target,weight,Weight\na,b,1,2\n", "line 1: two columns are called"),
        ("a\tb\t1,234\n", "line 1: the weight '1,234' could have decimals or thousands"),
        ("a;b;0,5\nb;c;1.234\n", "line 2: the weight '1.234' could have decimals or thousands"),
        ("a,b\n" * 300 + '"c,d\ne,f\n', "line 301: a quoted cell is not closed"),
        ("a,b\n" * 300 + '"c"d,e\n', "line 301: a quoted cell"),
        (LONG_PREFIX.encode() + b"caf\xe9\tb\t1\n", "line 301: not UTF-8"),
        ("a\tb\n".encode("utf-16"), "line 1: not UTF-8"),
        (b"PK\x03\x04rest", "a workbook"),
        ("<?xml version='1.0'?>\n<graphml>", "XML, such as GraphML"),
        ("a\tb\t1\nb\tc\t1,250.75\n", "line 2: the weight '1,250.75' has thousands separators"),
        (gzip.compress(LONG_PREFIX.encode() * 50, mtime=0)[:-12], "truncated or damaged"),
        (gzip.compress(LONG_PREFIX.encode() * 50, mtime=0)[:-8] + bytes(8), "truncated or damaged"),
        (b"PAR1\x15rest", "Parquet file is truncated"),
    ],
    ids=lambda value: repr(value)[-24:],
)
def test_read_of_invalid_table_names_line_and_cause(write_file, text, message):
    with pytest.raises(InputError, match=rf"edges\.txt.*{message}"):
        read_rows(write_file("edges.txt", text))


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("# of us\tb\t1\na\tb\t1\n", "line 1: skipped as a comment"),
        ("a\tb\nsource\ttarget\tweight\na\tb\t1\n", "line 1: skipped as a title"),
        ("Edges,2012\nsource,target\na,b\n", "line 2: read as a row"),
        ("source,target,km\na,b,3\n", "line 1: every weight is 1; to use 'km'"),
        ('"a"\t"b"\n', "line 1: only CSV has quoting"),
        ("a\tb\nb \tc\n", "line 2: the space around 'b '"),
        ("a\tb\nb\u00a0c\td\n", r"line 2: 'b\xa0c' has a no-break space"),
        ("0,1,2\na,b,0.5\n", "line 1: read as a row; if these are pandas' headings"),
        ("a,7.0\nb,12.0\n", "line 1: names are text, so '7.0' is not the same as 7"),
    ],
)
def test_read_of_ambiguous_table_warns(write_file, caplog, text, warning):
    read_rows(write_file("edges.txt", text))
    assert warning in caplog.text


def test_read_with_late_irregular_line_yields_each_row_once(write_file, monkeypatch):
    monkeypatch.setattr(table, "BATCH_CELL_COUNT", 30_000)
    rows = [(f"{i:0200}", "b", 1.0) for i in range(60_000)]  # more than one of DuckDB's buffers
    lines = [f"{a}\t{b}\n" for a, b, _ in rows]
    lines[-2] = lines[-2].replace("\n", "\r\n") + " \n"
    assert read_rows(write_file("edges.tsv", "".join(lines))) == rows


@pytest.mark.parametrize("name", ["e*.tsv", "e[1].tsv", "it's.tsv", "c0=x/e.tsv", "~", "s3:/b/e"])
def test_read_does_not_parse_file_name_as_glob_or_url(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "e1.tsv").write_text("other\tfile\n")
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("a\tb\nb\tc\n")
    assert read_rows(name) == UNWEIGHTED_ROWS


def test_read_from_pipe_gives_all_rows(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["a\tb\nb\tc\n"], daemon=True).start()
    assert read_rows(pipe) == UNWEIGHTED_ROWS


def test_read_of_parquet_finds_and_validates_columns(tmp_path):
    path = tmp_path / "edges.parquet"
    pq.write_table(pa.table({"Weight": [1, 2], "to": [7, 8], "from": ["007", "NA"]}), path)
    assert read_rows(path) == [("007", "7", 1), ("NA", "8", 2)]
    pq.write_table(pa.table({"x": ["a", "b"], "y": ["b", "c"], "z": [0.5, 2]}), path)
    assert read_rows(path) == WEIGHTED_ROWS
    for missing_value in None, "":
        pq.write_table(pa.table({"source": ["a", "b"], "target": ["b", missing_value]}), path)
        with pytest.raises(InputError, match="row 2: the target is missing"):
            read_rows(path)


@pytest.mark.parametrize("suffix", ["tsv", "tsv.gz", "csv", "CSV.gz", "parquet"])
@pytest.mark.parametrize("seed", range(4))
def test_write_edges_round_trips_any_name_and_weight(tmp_path, suffix, seed):
    rng = random.Random(seed)
    letters = "a1 ,;|\"'=+-@#\\é😀" + ("" if "tsv" in suffix else "\t\r\n")
    names = SPECIAL_NAMES + ["".join(rng.choices(letters, k=rng.randint(1, 4))) for _ in range(300)]
    rng.shuffle(names)
    rows = [(name, rng.choice(names), rng.random() * 10 ** rng.randint(-9, 9)) for name in names]
    write_edges(
        path := tmp_path / f"edges.{suffix}",
        [convert_to_batch(rows[:9]), convert_to_batch(rows[9:])],
    )
    assert read_rows(path) == rows


def test_write_edges_to_csv_follows_rfc_4180_and_escapes_formulas(tmp_path):
    write_edges(
        path := tmp_path / "e.csv", [convert_to_batch([("=1+1", 'a,"b', 1.0), ("'s", "@x", 2.0)])]
    )
    with path.open(newline="") as file:
        rows = list(csv.reader(file, strict=True))
    assert rows == [["source", "target", "weight"], ["'=1+1", 'a,"b', "1"], ["'s", "'@x", "2"]]


def test_write_edges_to_tsv_with_tab_in_name_keeps_old_file(write_file):
    path = write_file("edges.tsv", "old")
    with pytest.raises(InputError, match=r"TSV cannot hold .*'a\\tb'.*\.csv"):
        write_edges(path, [convert_to_batch([("a\tb", "c", 1.0)])])
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
