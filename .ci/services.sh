# Installs the programs that the tests start by themselves. Sourced by .ci/run, as root on Debian.
# The tests run PostgreSQL on a Unix socket in a temporary folder and stop it again, so no service is left running.

if ! ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql-common
    # Without this, the package would create and start a cluster of its own.
    echo "create_main_cluster = false" >>/etc/postgresql-common/createcluster.conf
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql
fi
