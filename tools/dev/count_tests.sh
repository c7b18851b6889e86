# count_tests.sh EVENTS STATUS [LOG]: prints "N passed, N failed" for the GoogleTest cases of one
# `bazel test`, given its build event file and its exit status. A crash, a timeout or a build error
# counts as one failure. The numbers of each such line in LOG are added.
set -euo pipefail

# Counts the cases in log $1 that ended with verdict $2.
cases() { grep -acE "\[ +$2 +\] .* \([0-9]+ ms\)$" "$1" || true; }

passed=0 failed=0 skipped=0
while read -r event; do
  [[ $event =~ \"name\":\"test.log\",\"uri\":\"file://([^\"]*)\" ]] || continue
  printf -v log %b "${BASH_REMATCH[1]//%/\\x}"
  failures=$(cases "$log" FAILED)
  if [[ $failures == 0 && $event != *'"status":"PASSED"'* ]]; then failures=1; fi
  passed=$((passed + $(cases "$log" OK)))
  skipped=$((skipped + $(cases "$log" SKIPPED)))
  failed=$((failed + failures))
done < <(grep '^{"id":{"testResult"' "$1")
while read -r line; do
  [[ $line =~ ^([0-9]+)\ passed,\ ([0-9]+)\ failed(,\ ([0-9]+)\ skipped)?$ ]] || continue
  passed=$((passed + BASH_REMATCH[1])) failed=$((failed + BASH_REMATCH[2]))
  skipped=$((skipped + ${BASH_REMATCH[4]:-0}))
done <"${3:-/dev/null}"
if (($2 != 0 && failed == 0)); then failed=1; fi

summary="$passed passed, $failed failed"
if ((skipped)); then summary+=", $skipped skipped"; fi
echo "$summary"
