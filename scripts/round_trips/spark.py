"""Spark's part of scripts/round-trips, which describes the `.rows` files.

spark.py export FOLDER...   writes each folder's two tables and Spark's own joins of them
spark.py load FILE...       reads each file, and writes what it holds to FILE.rows
"""

import shutil
import sys
import tempfile
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession  # type: ignore[import-not-found, unused-ignore]

JOINED = "select coalesce(l.k, r.k) as k, a, b, c from l {} join r on l.k = r.k"
FILTERED = "select k, a, b from l left {} join r on l.k = r.k"
JOINS = {
    "inner": JOINED.format("inner"),
    "left-join": JOINED.format("left"),
    "full": JOINED.format("full"),
    "semi": FILTERED.format("semi"),
    "anti": FILTERED.format("anti"),
}

# By default the writer trims spaces and control characters from both ends of a value.
WRITER = {"ignoreLeadingWhiteSpace": "false", "ignoreTrailingWhiteSpace": "false"}

# By default the reader ends a row at a quoted line break, and takes "" for null. With a nullValue
# that no field holds, only an unquoted empty field is null. Without lineSep it guesses the line
# ending from the first CR or LF.
READER = {"multiLine": "true", "nullValue": "<no such value>", "lineSep": "\n"}


def literal(field: str) -> str:
    return "cast(null as string)" if field == "null" else f"cast(x'{field[1:]}' as string)"


def create(spark: SparkSession, name: str, columns: str, rows: Path) -> DataFrame:
    values = ", ".join(
        f"({', '.join(map(literal, row.split()))})" for row in rows.read_text().splitlines()
    )
    table = spark.sql(f"select * from values {values} as t({columns})")
    table.createOrReplaceTempView(name)
    return table


def dump(table: DataFrame, path: Path) -> None:
    collected = table.collect()
    with Path(f"{path}.rows").open("w") as rows:
        for row in collected:
            print(*("null" if v is None else f"x{v.encode().hex()}" for v in row), file=rows)


def write(table: DataFrame, path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        table.coalesce(1).write.options(**WRITER).csv(f"{folder}/table")
        (part,) = Path(folder).glob("table/part-*")
        shutil.move(part, path)


def export(spark: SparkSession, folder: Path) -> None:
    write(create(spark, "l", "k, a, b", folder / "left.rows"), folder / "left")
    write(create(spark, "r", "k, c", folder / "right.rows"), folder / "right")
    for name, query in JOINS.items():
        joined = spark.sql(query)
        joined = joined.coalesce(1).sortWithinPartitions(*joined.columns)
        write(joined, folder / name)
        dump(joined, folder / name)


def load(spark: SparkSession, path: Path) -> None:
    # Without a schema the first row sets the width, and FAILFAST refuses rows of any other.
    try:
        dump(spark.read.options(**READER, mode="FAILFAST").csv(str(path)), path)
    except Exception as error:  # Spark raises Python's and Java's classes alike.
        Path(f"{path}.log").write_text(str(error))


def main() -> None:
    action = {"export": export, "load": load}[sys.argv[1]]
    spark = (
        SparkSession.builder.master("local[1]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.shuffle.partitions", "1")
        .getOrCreate()
    )
    try:
        for path in sys.argv[2:]:
            action(spark, Path(path))
    finally:
        spark.stop()


if __name__ == "__main__":
    main()
