# shellcheck shell=bash
# A throwaway PostgreSQL on a free loopback port, for the database tests.

postgres_home=

as_server() {
    # PostgreSQL refuses to run as root.
    if [[ $EUID -eq 0 ]]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

start_postgres() {
    local port password
    postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    password=$(python3 -c 'import secrets; print(secrets.token_hex(12))')
    postgres_home=$(as_server mktemp -d /tmp/audit-postgres.XXXXXX)
    as_server tee "$postgres_home/password" <<<"$password" >/dev/null
    as_server "$postgres_bin/initdb" --pgdata "$postgres_home/data" --username auditor --encoding UTF8 \
        --no-locale --auth scram-sha-256 --pwfile "$postgres_home/password" --no-sync >/dev/null
    as_server "$postgres_bin/pg_ctl" start --pgdata "$postgres_home/data" --log "$postgres_home/log" --silent \
        --options "-h 127.0.0.1 -p $port -k $postgres_home -c fsync=off"
    export AUDIT_TEST_POSTGRES_URL="postgresql+psycopg://auditor:$password@127.0.0.1:$port/postgres"
}

stop_postgres() {
    [[ -n $postgres_home ]] || return 0
    as_server "$postgres_bin/pg_ctl" stop --pgdata "$postgres_home/data" --mode immediate --silent || true
    rm -rf "$postgres_home"
}
