"""A job that follows a table holds what a fresh job of its rows would, and costs its writers nothing."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest

from senses import Document, InputError, NotFoundError, SensesError, Store
from senses.following import follower, queues, rounds
from senses.jobs import upkeep
from tests.support import contents, prose, rows, value, wait_until

TICKETS = """CREATE TABLE public.t (id serial PRIMARY KEY, body text, status text);
             INSERT INTO t (body, status) VALUES ('The dog barked.', 'open'), ('A cat ran.', 'shut')"""


def catch_up(store, table="t", **options):
    return store.follow(table, "j", "first-sense", once=True, **options)


def texts(store, job="j"):
    return dict(rows(store, "SELECT name, text FROM senses.documents WHERE job = %s", job))


def described(store):
    return next(job for job in store.jobs() if job.name == "j")


def causes(store):
    return sorted(failure.cause for failure in store.failures("j"))


@contextmanager
def following(store, table="t"):
    stop = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(store.follow, table, "j", "first-sense", stop=stop)
        try:
            yield running
        finally:
            stop.set()


def in_step(store, running, table="t", key="id"):
    def is_equal():
        assert not running.done(), running.result()
        return texts(store) == dict(rows(store, f"SELECT {key}::text, body FROM {table}"))

    wait_until(is_equal, 60)


def test_random_changes_leave_what_a_fresh_job_has(tiny, monkeypatch):
    monkeypatch.setattr(upkeep, "_LEAST_WEAR", 5)
    monkeypatch.setattr(rounds, "_FEWEST_KEYS", 4)
    monkeypatch.setattr("senses.jobs.annotating._QUICK_BATCH", 100)
    rows(tiny, TICKETS)
    chance = random.Random(1)
    with following(tiny) as running:
        for step in range(120):
            id, other, text = chance.randrange(30), 100 + step, prose(chance.randrange(6), step)
            change = chance.choices(
                [
                    ("INSERT INTO t VALUES (%s, %s) ON CONFLICT (id) DO UPDATE SET body = excluded.body", id, text),
                    ("UPDATE t SET status = %s WHERE id %% 5 = %s", str(step), id % 5),
                    ("UPDATE t SET id = %s WHERE id = %s", other, id),
                    ("DELETE FROM t WHERE id = %s", id),
                ],
                [5, 1, 1, 1],
            )[0]  # fmt: skip
            rows(tiny, *(["TRUNCATE t"] if step == 40 else change))
            if step % 40 == 0:
                in_step(tiny, running)
        wait_until(lambda: described(tiny).pending == 0)
        assert described(tiny).state == "following"
    running.result()
    tiny.unfollow("j")
    tiny.annotate(query="SELECT * FROM t", method="first-sense", job="fresh")
    assert contents(tiny, "j") == contents(tiny, "fresh")
    assert value(tiny, "SELECT count(*) FROM senses.sense_tally") == 0


def test_changes_wait_while_it_is_down_in_any_order_of_commit(tiny, tiny_url):
    rows(tiny, TICKETS)
    assert catch_up(tiny).added == 2
    with psycopg.connect(tiny_url) as slow:
        slow.execute("INSERT INTO t VALUES (10, 'The first to begin.')")
        rows(tiny, "INSERT INTO t VALUES (11, 'The first to commit.'); DELETE FROM t WHERE id = 1")
        job = described(tiny)
        assert (job.state, job.follows, job.pending) == ("paused", "public.t", 2) and job.lag > 0
        catch_up(tiny)
        assert texts(tiny).keys() == {"2", "11"}
    rows(tiny, "UPDATE t SET status = 'open' WHERE id = 2")
    summary = catch_up(tiny)
    assert (summary.documents, summary.added, summary.replaced) == (1, 1, 1)
    assert value(tiny, "SELECT metadata FROM senses.documents WHERE name = '2'") == {
        "status": "open"
    }
    assert (described(tiny).pending, described(tiny).lag) == (0, 0)


def test_an_entry_that_has_moved_is_not_taken_for_another(tiny):
    rows(tiny, TICKETS)
    catch_up(tiny)
    rows(tiny, "INSERT INTO t VALUES (3, 'A dog.'), (4, 'A cat.'), (5, 'A mouse.')")
    with tiny.connection() as connection:
        first, second = queues.take(connection, 1, 1, 2)
        queues.acknowledge(connection, 1, [first])
        connection.execute("VACUUM FULL senses.queued_change")
        queues.acknowledge(connection, 1, [second])
        assert [entry.name for entry in queues.take(connection, 1, 1, 9)] == ["4", "5"]


def test_a_bad_row_is_a_failure_until_it_is_mended(tiny):
    rows(tiny, "CREATE TABLE t (name text, body text, extra json); CREATE INDEX ON t (name)")
    rows(tiny, "INSERT INTO t VALUES ('good', 'A dog.'), ('erased', 'A secret.')")
    with pytest.raises(InputError, match="no primary key"):
        catch_up(tiny)
    catch_up(tiny, id_field="name")
    rows(
        tiny,
        r"""UPDATE t SET body = NULL WHERE name = 'erased';
            INSERT INTO t VALUES (NULL, 'A cat.', NULL), ('twice', 'One.', NULL), ('twice', 'Two.', NULL),
                                 (repeat('x', 501), 'Long.', NULL), ('nul', 'A cat.', '"\u0000"'), ('new', '', NULL)""",
    )
    assert catch_up(tiny).failures == 5
    assert texts(tiny) == {"good": "A dog.", "new": ""}
    assert [cause[:13] for cause in causes(tiny)] == [
        "2 rows have t", "a name may ha", "can't be read", "has no key", "has no text (",
    ]  # fmt: skip
    rows(tiny, "DELETE FROM t WHERE body IN ('Two.', 'Long.') OR name IS NULL")
    rows(tiny, "UPDATE t SET extra = NULL")
    catch_up(tiny)
    assert texts(tiny).keys() == {"good", "new", "twice", "nul"}
    assert causes(tiny) == ["has no text (id erased)"]
    rows(tiny, "TRUNCATE t")
    catch_up(tiny)
    assert (texts(tiny), causes(tiny)) == ({}, [])


def test_partitions_odd_names_and_a_key_of_several_columns(tiny):
    table = '"My Schema"."100% {a} $1"'
    rows(
        tiny,
        f"""CREATE SCHEMA "My Schema";
            CREATE TABLE {table} ("%s" text, day date, "The ""Text""\" text, PRIMARY KEY ("%s", day))
                PARTITION BY RANGE (day);
            CREATE TABLE old PARTITION OF {table} FOR VALUES FROM ('2020-01-01') TO ('2021-01-01');
            CREATE TABLE new (LIKE {table});
            INSERT INTO old VALUES ('a,b', '2020-03-04', 'A dog.');
            INSERT INTO new VALUES ('c', '2021-05-06', 'A cat.')""",
    )
    for change, names in [
        ("SELECT", {'("a,b",2020-03-04)'}),
        (
            f"ALTER TABLE {table} ATTACH PARTITION new DEFAULT",
            {'("a,b",2020-03-04)', "(c,2021-05-06)"},
        ),
        (
            "SET LOCAL datestyle = 'SQL, DMY'; INSERT INTO new VALUES ('d', '2022-01-02', 'A mouse.');"
            f"UPDATE {table} SET day = '2020-05-06' WHERE day = '2021-05-06'",
            {'("a,b",2020-03-04)', "(c,2020-05-06)", "(d,2022-01-02)"},
        ),
        ("TRUNCATE old", {"(d,2022-01-02)"}),
        (f"ALTER TABLE {table} DETACH PARTITION new", set()),
    ]:
        rows(tiny, change)
        catch_up(tiny, "My Schema.100% {a} $1")
        assert texts(tiny).keys() == names


def test_a_key_of_any_type_has_one_name_whatever_the_writers_settings(tiny):
    rows(
        tiny,
        r"""CREATE TABLE t (a timestamptz, b char(4), c bytea, d numeric, e float8, f interval, g int[], h uuid,
                            body text, PRIMARY KEY (a, b, c, d, e, f, g, h));
            INSERT INTO t VALUES ('2020-03-04 05:06Z', 'x', '\x41', 1.0, 0.1::float8 + 0.2, '-1 day 2 hours', '{1,2}',
                                  md5('')::uuid, 'A dog.')""",
    )
    catch_up(tiny)
    [name] = texts(tiny)
    assert name.startswith('("2020-03-04 05:06:00+00",x,')
    odd = """SET LOCAL datestyle = 'German'; SET LOCAL timezone = 'Asia/Tokyo'; SET LOCAL bytea_output = escape;
             SET LOCAL extra_float_digits = -3; SET LOCAL intervalstyle = sql_standard;"""
    for change, wanted in [
        ("UPDATE t SET body = 'A cat.'", {name: "A cat."}),
        ("UPDATE t SET d = 1.00", {name.replace(",1.0,", ",1.00,"): "A cat."}),
        ("DELETE FROM t", {}),
    ]:
        rows(tiny, odd + change)
        catch_up(tiny)
        assert texts(tiny) == wanted


def test_writes_never_fail_because_of_the_trigger(tiny, tiny_url):
    rows(tiny, TICKETS)
    catch_up(tiny)
    rows(
        tiny,
        """CREATE ROLE follow_writer; GRANT ALL ON t, t_id_seq TO follow_writer;
           CREATE SCHEMA trap; GRANT USAGE ON SCHEMA trap TO follow_writer;
           CREATE FUNCTION trap.concat(integer) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN 0; END';
           UPDATE senses.release SET routines = 'older'""",
    )
    tiny.upgrade()
    with psycopg.connect(tiny_url) as one, psycopg.connect(tiny_url) as other:
        for writer, id in [(one, 3), (other, 4)]:
            writer.isolation_level = psycopg.IsolationLevel.SERIALIZABLE
            writer.execute("SET ROLE follow_writer; SET search_path = trap, pg_catalog, public")
            writer.execute("INSERT INTO t (body) VALUES ('A mouse.')")
            assert writer.execute("SELECT lastval()").fetchone() == (id,)
    rows(tiny, "SET LOCAL session_replication_role = replica; DELETE FROM t WHERE id = 1")
    catch_up(tiny)
    assert texts(tiny).keys() == {"2", "3", "4"}
    for change in [
        "ALTER TABLE t RENAME id TO number; ALTER TABLE t RENAME body TO words",
        "ALTER TABLE t ALTER number TYPE text USING number || 'x'; ALTER TABLE t DROP status",
        "ALTER TABLE t DISABLE TRIGGER USER; DELETE FROM t WHERE number = '2x'; ALTER TABLE t ENABLE TRIGGER USER",
    ]:
        rows(tiny, f"{change}; UPDATE t SET words = words || ' A dog.'")
        catch_up(tiny)
        assert texts(tiny) == dict(rows(tiny, "SELECT number::text, words FROM t"))
    rows(tiny, "ALTER TABLE t DROP number; UPDATE t SET words = ''")
    with pytest.raises(InputError, match="senses unfollow j"):
        catch_up(tiny)


def test_a_table_that_is_renamed_replaced_or_dropped(tiny, monkeypatch):
    monkeypatch.setattr(follower, "_GRACE", 0.2)
    rows(tiny, TICKETS)
    with following(tiny) as running:
        in_step(tiny, running)
        rows(tiny, "ALTER TABLE t RENAME TO u; DELETE FROM u WHERE id = 1")
        in_step(tiny, running, "u")
        rows(
            tiny,
            "ALTER TABLE u RENAME TO old; CREATE TABLE public.u AS SELECT 5 AS id, 'A cat.' AS body",
        )
        in_step(tiny, running, "u")
        assert not rows(tiny, "SELECT FROM pg_trigger WHERE tgrelid = 'old'::regclass")
        rows(tiny, "DROP TABLE u")
        with pytest.raises(NotFoundError, match=r"public\.u no longer exists"):
            running.result(60)
    assert texts(tiny) == {"5": "A cat."}


def test_writers_pass_while_it_waits_to_add_its_triggers(tiny, tiny_url, caplog):
    rows(tiny, TICKETS)
    with psycopg.connect(tiny_url) as slow:
        slow.execute("INSERT INTO t (body) VALUES ('A mouse.')")
        with following(tiny) as running:
            wait_until(lambda: f"process {slow.info.backend_pid}" in caplog.text, 60)
            rows(tiny, "SET LOCAL lock_timeout = 1; DELETE FROM t WHERE id = 1")
            slow.commit()
            in_step(tiny, running)


def test_other_commands_beside_a_follower_and_unfollowing(tiny):
    ours = """SELECT (SELECT count(*) FROM pg_trigger WHERE NOT tgisinternal) + count(*)
                     + (SELECT count(*) FROM senses.queued_change) + (SELECT count(*) FROM senses.followed)
              FROM pg_proc WHERE prorettype = 'trigger'::regtype AND pronamespace = 'senses'::regnamespace"""
    rows(tiny, TICKETS)
    before = value(tiny, ours)
    with following(tiny) as running:
        in_step(tiny, running)
        with pytest.raises(SensesError, match="Another process is following"):
            catch_up(tiny)
        with pytest.raises(InputError, match=r"follows the table public\.t"):
            tiny.delete_documents("j", ["1"])
        tiny.annotate(job="j", method="fast", reannotate=True)
        rows(tiny, "INSERT INTO t (body) VALUES ('A mouse.')")
        in_step(tiny, running)
        tiny.unfollow("j")
        assert running.result(60).added == 3
    assert (value(tiny, ours), described(tiny).state) == (before, "finished")
    with pytest.raises(InputError, match="follows no table"):
        tiny.unfollow("j")
    rows(tiny, "DELETE FROM t WHERE id = 1")
    summary = tiny.follow("t", "j", once=True)
    assert (summary.method, summary.unchanged, summary.pruned) == ("fast", 2, 1)
    rows(tiny, "DELETE FROM t WHERE id = 2")
    tiny.remove_job("j")
    assert value(tiny, ours) == before


def test_a_restored_job_follows_the_table_of_its_new_database(tiny, empty_url, tmp_path):
    rows(tiny, TICKETS)
    catch_up(tiny, fields=[])
    rows(tiny, "UPDATE t SET body = 'A mouse.' WHERE id = 1")
    tiny.backup(tmp_path / "backup")
    with Store(empty_url) as restored:
        restored.restore(tmp_path / "backup")
        rows(restored, f"{TICKETS}; UPDATE t SET id = 3 WHERE id = 2")
        summary = catch_up(restored)
        assert (summary.unchanged, summary.added, summary.pruned) == (1, 1, 1)


def test_what_cannot_be_followed_leaves_no_job(tiny):
    rows(
        tiny,
        f"{TICKETS}; CREATE VIEW v AS TABLE t; CREATE TABLE two (id int UNIQUE, a text, b text)",
    )
    for table, options, message in [
        ("a.b.c.d '", {}, "There is no table"),
        ("v", {}, "is no table"),
        ("senses.job", {}, "belongs to senses"),
        ("two", {}, "may be in a or b"),
        ("t", {"text_field": "id"}, "holds integer, not text"),
        ("t", {"fields": ["state"]}, "no column 'state', only id, body, status"),
    ]:
        with pytest.raises(InputError, match=message):
            catch_up(tiny, table, **options)
    assert tiny.jobs() == []
    tiny.add_documents("j", [Document("mine", "A dog.")], "first-sense")
    with pytest.raises(InputError, match="following would delete them"):
        catch_up(tiny)


def test_documents_are_added_and_deleted_by_name(tiny, tmp_path):
    (tmp_path / "a.txt").write_text("A dog.")
    (tmp_path / "b.txt").write_text("A cat.")
    tiny.annotate(tmp_path, "first-sense", job="j")
    documents = [Document(f"n{number}", prose(3, number), {"n": number}) for number in range(4)]
    with ThreadPoolExecutor(2) as threads:
        assert sum(s.added for s in threads.map(tiny.add_documents, "jjjj", documents)) == 4
    changed = [Document("a.txt", "A bank."), Document("a.txt", "A mouse."), documents[0]]
    summary = tiny.add_documents("j", changed)
    assert (summary.added, summary.replaced, summary.unchanged) == (0, 1, 1)
    assert tiny.delete_documents("j", ["b.txt", "absent"]) == 1
    for bad, method in [([Document("ok", ""), Document("x" * 501, "")], None), (changed, "fast")]:
        with pytest.raises(InputError, match=r"500 characters|other settings"):
            tiny.add_documents("j", bad, method)
    tiny.add_documents("fresh", [changed[1], *documents], "first-sense")
    assert contents(tiny, "j") == contents(tiny, "fresh")
