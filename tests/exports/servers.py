"""Databases of our own. Each keeps its files in a temporary folder, listens only locally, and stops afterwards."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest


@contextmanager
def postgresql():
    psycopg = pytest.importorskip("psycopg")
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    programs = Path(found or pytest.skip("PostgreSQL is not installed")).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory(prefix="hornbeam-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        options = f"-c listen_addresses= -c fsync=off -k {folder} -p 5432"
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "--options", options)
        try:
            with psycopg.connect(host=folder, port=5432, user="test", dbname="postgres", autocommit=True) as connection:
                connection.execute("SET jit = off")
                yield connection
        finally:
            run("pg_ctl", "stop", "--wait", "--mode", "immediate")


@contextmanager
def mysql():
    """MariaDB, or the MySQL or MariaDB server that HORNBEAM_MYSQLD names."""
    pymysql = pytest.importorskip("pymysql")
    program = os.environ.get("HORNBEAM_MYSQLD") or shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("MariaDB is not installed")
    with tempfile.TemporaryDirectory(prefix="hornbeam-") as folder:
        command = [program, "--no-defaults", f"--datadir={folder}/data", f"--log-error={folder}/log"]
        command += [f"--socket={folder}/socket", "--skip-networking", "--skip-grant-tables", "--skip-log-bin"]
        if os.geteuid() == 0:
            command.append("--user=root")
        Path(folder, "data").mkdir()
        if "MariaDB" not in subprocess.check_output([program, "--version"], text=True):
            command.append("--mysqlx=OFF")
            subprocess.run([*command, "--initialize-insecure"], check=True)
        server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            while not Path(folder, "socket").exists():
                assert server.poll() is None, Path(folder, "log").read_text()
                time.sleep(0.05)
            with closing(pymysql.connect(unix_socket=f"{folder}/socket", user="root", autocommit=True)) as connection:
                connection.query("CREATE DATABASE main CHARACTER SET utf8mb4")
                connection.select_db("main")
                yield connection
        finally:
            server.kill()
            server.wait()


@contextmanager
def spark():
    session = pytest.importorskip("pyspark.sql").SparkSession
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    with tempfile.TemporaryDirectory(prefix="hornbeam-") as folder:
        settings = {
            "spark.master": "local[1]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # It starts sooner.
            "spark.ui.enabled": "false",
            "spark.sql.warehouse.dir": folder,
            "spark.sql.session.timeZone": "UTC",
        }
        with patch.dict(os.environ, SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost"):
            opened = session.builder.config(map=settings).getOrCreate()
        with opened:
            opened.sparkContext.setLogLevel("OFF")
            yield opened
