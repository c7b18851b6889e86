#!/usr/bin/env bash
# Usage: enum_lists.sh THRIFT_COMPILER SCHEMA HEADER
#
# Compiles a Thrift schema and writes each of its enums to HEADER as a list macro, since the
# compiler's own header needs the Thrift runtime, and Boost. Sparse_Coo = 1 in Layout becomes
#
#   #define AOTI_THRIFT_Layout(X, ...) X(SparseCoo, SPARSE_COO, "sparse_coo", 1, __VA_ARGS__)
set -euo pipefail

generated=$(mktemp -d)
trap 'rm -r "$generated"' EXIT
"$1" --strict --gen cpp:pure_enums -out "$generated" "$2"

awk '
  BEGIN { print "// Generated from a Thrift schema. Do not edit.\n#pragma once" }
  /^enum / { printf "\n#define AOTI_THRIFT_%s(X, ...)", $2; inside = 1 }
  inside && $2 == "=" {
    joined = $1
    gsub("_", "", joined)
    printf " \\\n  X(%s, %s, \"%s\", %d, __VA_ARGS__)", joined, toupper($1), tolower($1), $3
  }
  inside && /^};/ { print ""; inside = 0 }
' "$generated"/*_types.h >"$3"
