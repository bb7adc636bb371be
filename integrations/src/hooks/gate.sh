# Refuses a commit whose tree has not passed, and hands git's list on to the rest of this hook.
stillgreen_refs=$(cat)
printf '%s\n' "$stillgreen_refs" | stillgreen hook pre-push -- "$@" || exit
[ -z "$stillgreen_refs" ] || exec <<REFS
$stillgreen_refs
REFS
