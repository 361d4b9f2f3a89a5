#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf metrics from the command line
#
# The Intel TopDown metric events: mistakes are explained, and shares add up.

events=/sys/bus/event_source/devices/cpu/events
if [ ! -e $events/slots ]; then
	echo "Skip: no perf metrics, or a hybrid system"
	exit 2
fi
if [ "$(id -u)" != 0 ] && [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -gt 1 ]; then
	echo "Skip: no permission to count in the kernel"
	exit 2
fi

err=0
spinner=
dir=$(mktemp -d /tmp/__perf_test.topdown.XXXXX)
trap 'rm -rf "$dir"; [ -z "$spinner" ] || kill $spinner' EXIT
trap 'exit 1' TERM INT

# A second of CPU time gives each multiplexed group its turn, however fast the CPU is.
workload='trap "exit 0" XCPU; ulimit -St 1; while :; do :; done'

# check TITLE COMMAND...
check() {
	if "${@:2}"; then
		echo "$1 [Success]"
	else
		echo "$1 [Failed]"
		cat "$dir/log"
		err=1
	fi
}

# explained RULE...: the log names each rule, and every command that it shows works
explained() {
	local rule command

	for rule; do
		grep -q "$rule" "$dir/log" || return
	done
	sed -n '/^For example:/{n;p}' "$dir/log" | sort -u >"$dir/commands"
	[ -s "$dir/commands" ] || return

	while read -r command; do
		(cd "$dir" && eval "$command") </dev/null >"$dir/log" 2>&1 &&
			! grep -qE 'Invalid|Failure|<not ' "$dir/log" || return
		if [[ $command = 'perf record'* ]]; then
			perf script -i "$dir/perf.data" -F event >"$dir/log" 2>&1 || return
		fi
		grep -q topdown- "$dir/log" || return
	done <"$dir/commands"
}

stat_explains() {
	local rules=('same privilege levels' 'only once' 'no qualifiers' 'whose leader is slots')
	local level2=()

	if [ ! -e $events/topdown-heavy-ops ]; then
		level2=(-e r8400)
		rules+=('no level 2')
	fi
	perf stat -e '{slots:u,topdown-retiring:k},{slots,slots}' -e slots/cmask=1/ \
		-e slots:X,topdown-retiring:X "${level2[@]}" true 2>"$dir/log"
	explained "${rules[@]}"
}

# The kernel opens this group, and counts the kernel in the metric too.
stat_warns() {
	perf stat -e '{slots,topdown-retiring:u}' true 2>"$dir/log" &&
		! grep -q '<not ' "$dir/log" && explained 'same privilege levels'
}

record_ends() (
	ulimit -t 3
	perf record -o "$dir/data" -B --synth=no --per-thread \
		-e '{slots,topdown-retiring}:W' true 2>"$dir/log"
)

# Each line of input has $1 percentages. Formulas and multiplexing cost a few points.
add_up() {
	awk -v nr="$1" '{ sum = 0; for (i = 1; i <= NF; i++) sum += $i }
			NF != nr || sum < 95 || sum > 105 { bad = 1 }
			END { exit bad || !NR }'
}

# level GROUP NUMBER-OF-METRICS
level() {
	LC_ALL=C perf stat -x, -M "$1" sh -c "$workload" 2>"$dir/log" &&
		! grep -q 'Invalid use' "$dir/log" &&
		sed -nE 's/.*,([0-9.]+),% +tma_.*/\1/p' "$dir/log" | paste -s | add_up "$2"
}

intervals() {
	while :; do :; done &
	spinner=$!
	LC_ALL=C perf stat -x, --topdown --td-level 1 -I 20 --interval-count 2 -p $spinner \
		2>"$dir/log"
	kill $spinner
	spinner=
	sed -nE 's/^ *[0-9.]+,//p' "$dir/log" | tr , ' ' | add_up 4
}

check "perf stat explains mistakes" stat_explains
check "perf stat warns of an ignored filter" stat_warns
check "A weak group with a sampled metric" record_ends
check "perf record explains it" explained 'cannot be sampled'
check "Level 1" level TopdownL1 4
check "Level 2" level TopdownL2 8
check "Intervals of a running process" intervals

exit $err
