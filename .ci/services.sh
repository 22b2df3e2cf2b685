# Installs the programs that the tests start by themselves. Sourced by .ci/run, as root on Debian.
# The tests run PostgreSQL and MariaDB on Unix sockets in temporary folders, and Spark and the PMML scorers on loopback.
# They stop them again, so no service is left running.

if ! ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql-common
    # Without this, the package would create and start a cluster of its own.
    echo "create_main_cluster = false" >>/etc/postgresql-common/createcluster.conf
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql
fi

# This package holds the server alone, with no service and no data folder.
if [ ! -x /usr/sbin/mariadbd ]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends mariadb-server-core
fi

# Spark needs Java 17 or later.
if ! command -v java >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends default-jre-headless
fi
