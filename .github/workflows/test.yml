name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: PostgreSQL and SQL Server ${{ matrix.sqlserver }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { sqlserver: "2019", snapshot: "true" }
          - { sqlserver: "2022", snapshot: "false" }
          - { sqlserver: "2025", snapshot: "false" }
    env:
      # With an image named, the SQL Server tests fail rather than skip if Docker is missing.
      ASOF_TEST_SQLSERVER_IMAGE: mcr.microsoft.com/mssql/server:${{ matrix.sqlserver }}-latest
      ASOF_TEST_SQLSERVER_SNAPSHOT: ${{ matrix.snapshot }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
          cache: maven
      - run: .ci/run
