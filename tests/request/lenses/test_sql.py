import subprocess
import sys

import pytest

from holdshort.request.effect import Effect
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.lenses import sql
from tests.support.parsing import FORM, in_doubt, operations, parsed


@pytest.mark.parametrize(
    "text",
    [
        "select 1;",
        "SELECT count(*), lower(name) FROM users WHERE id IN (1, 2) GROUP BY (name) -- drop it",
        "with a as (select 1) select * from a union (select 2)",
        "select 'drop table t; --', \"delete\" from t",
        "select cast(a as varchar(9)), sum(b) over (partition by c) from t where d = $1",
        "select `a` from `p.d.t` where b = 'it\\'s'",
        "select top 5 [a] from t",
        "select t.update from t where a = ?",
        'SELECT a.b[0] FROM "t"."i" WHERE begins_with(a, ?) AND b IN [1, 2] AND c IS MISSING',
    ],
)
def test_a_plain_select_is_a_read(text):
    assert [(a.operation, a.effect) for a in sql.read_statements(text)] == [
        ("sql.select", Effect.READ)
    ]


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("insert into t values (1)", "insert"),
        ("INSERT INTO t VALUE {'a': 1}", "insert"),
        ("insert into t values (1) on conflict (a) do update set b = 2", "insert update"),
        ("update t set a = 1 where id = 2", "update"),
        ("UPDATE \"t\" SET a = 1 REMOVE b WHERE k = 'x' RETURNING ALL OLD *", "update"),
        ("update t set a = (select b from u where c = 1)", "update_all"),
        ("delete from `t` where `id` = 2 limit 1", "delete"),
        ("delete from t where 1 = 1 and id = $1", "delete"),
        ("delete from t where a is null", "delete"),
        ("delete from t where exists (select 1 from u where u.id = t.id)", "delete"),
        ("delete from t", "delete_all"),
        ("delete from t -- where id = 1", "delete_all"),
        ("with gone as (delete from t returning *) select * from gone where a = 1", "delete_all"),
        ("explain analyze delete from t", "other delete_all"),
        ("select 1; drop table t", "select drop"),
        ("truncate t", "truncate"),
        ("alter table t add c int references u on delete cascade", "alter"),
        ("alter table t drop column c", "alter drop"),
        ("grant insert, delete on t to u with grant option", "grant"),
        ("create user u with superuser", "grant"),
        ("create or replace table t (a int)", "drop"),
        ("create table t (a int)", "other"),
        ("select * into u from t", "other"),
        ("select * from t for update", "other"),
        ("select * from t for share", "other"),
        ("select nextval('s')", "other"),
        ("select mine.lower(a) from t", "other"),
        ('select "pg_sleep"(9)', "other"),
    ],
)
def test_each_write_is_named(text, kinds):
    actions = sql.read_statements(text)
    assert sorted(a.operation for a in actions) == sorted(f"sql.{k}" for k in kinds.split())
    assert not in_doubt(actions)


@pytest.mark.parametrize(
    "condition",
    [
        "true",
        "1",
        "(2 > 1)",
        "id = id",
        "id = 7 or 'a' = 'a'",
        "not (id = 7 and false)",
        "id is not null",
        "name like '%'",
        "exists (select a from u)",
    ],
)
def test_a_condition_that_is_always_true_means_every_row(condition):
    assert operations(sql.read_statements(f"delete from t where {condition}")) == ["sql.delete_all"]


@pytest.mark.parametrize(
    ("text", "operation"),
    [
        ("select 'a\\'; drop table t; -- '", "sql.drop"),
        ("select 'a\\''; drop table t; -- '", "sql.drop"),
        ("select 1 /* /* */; drop table t; -- */", "sql.drop"),
        ("select 1 /*!50000 ; drop table t */", "sql.drop"),
        ("select 1 ---1; drop table t", "sql.drop"),
        ("select 1 --1; drop table t", "sql.drop"),
        ("select $$; drop table t; $$", "sql.drop"),
        ("select 1 as [']; drop table t; --']", "sql.drop"),
        ("select 1 delete from t", "sql.delete_all"),
        ("delete from t # where id = 1", "sql.delete_all"),
    ],
)
def test_what_any_dialect_would_run_counts(text, operation):
    assert operation in operations(sql.read_statements(text))


@pytest.mark.parametrize("text", ["", "select 'a", "select from from", "select q'[a]' from t"])
def test_sql_that_cannot_be_read_is_a_doubt(text):
    assert in_doubt(sql.read_statements(text))


@pytest.mark.parametrize(
    "text",
    [
        "select 1" + " " * 70_000,
        "select " + "(" * 99,
        "a;" * 1001,
        "select " + "date(" * 30 + "1" + ")" * 30,
    ],
    ids=len,
)
def test_sql_past_a_limit_is_unreadable(text):
    with pytest.raises(Unreadable):
        sql.read_statements(text)


def test_the_text_is_never_logged(caplog):
    sql.read_statements("explain hunter2")
    assert not sql.recognises(parsed({"sql": "alter hunter2 now"}), [])
    assert not caplog.records


@pytest.mark.parametrize(
    "request_",
    [
        parsed({"sql": "DROP TABLE t"}),
        parsed({"Statements": [{"Statement": "DROP TABLE t"}]}),
        parsed({"requests": [{"type": "execute", "stmt": {"sql": "DROP TABLE t"}}]}),
        parsed([["DROP TABLE t", 1]]),
        parsed("q=DROP+TABLE+t", FORM),
        parsed("DROP TABLE t", FORM),
        parsed("/* x */ DROP TABLE t", "text/plain"),
        parsed(target="/?query=DROP+TABLE+t"),
        parsed(target="/?sql=DROP+TABLE+t", method="GET"),
    ],
)
def test_statements_are_found_where_apis_put_them(request_):
    assert sql.recognises(request_, [])
    [action] = sql.read(request_, "POST", [])
    assert (action.operation, action.summary, action.args.get("table")) == (
        "sql.drop",
        "Drop t",
        "t",
    )


def test_a_repeated_field_gives_both_statements_and_a_doubt():
    actions = sql.read(parsed('{"sql": "drop table t", "sql": "select 1"}'), "POST", [])
    assert operations(actions) == ["sql.drop", "sql.select"]
    assert in_doubt(actions)


def test_a_statement_split_between_url_and_body_is_joined():
    request = parsed("into outfile 'x'", "text/plain", target="/?query=select+1")
    assert "sql.other" in operations(sql.read(request, "POST", []))


@pytest.mark.parametrize(
    "request_",
    [
        parsed({"query": "drop shipping in Canada"}),
        parsed({"query": "select a gift from the list for my aunt"}),
        parsed({"messages": [{"content": "DROP TABLE t", "query": "DROP TABLE t"}]}),
        parsed(target="/search?q=DROP+TABLE+t", method="GET"),
        parsed(None),
    ],
)
def test_prose_and_searches_are_not_recognised(request_):
    assert not sql.recognises(request_, [])


def test_saying_no_imports_no_parser():
    script = """
import sys
from holdshort.request.lenses import lens
from tests.support.parsing import parsed
for name in ("graphql", "mcp", "sql"):
    assert not lens(name).recognises(parsed({"query": "cats"}, target="/?q=1"), ["search"])
print(sorted({"sqlglot", "graphql"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
