# shellcheck shell=bash source=tests/vm/lib.sh
# QoS through the kernel's own DCB interface, judged by iproute2's dcb. Each netlink call is killed, and failed, in turn.
# kernels: debian-13
# guest: GUEST_TIMEOUT=1800
. ./lib.sh
install_stage
cat >/run/lossless.yaml <<<'devices: {driver=mlx5_core: {qos: {trust: dscp, pfc: [3], dscp: {26: 3, 48: 6}, ets: {3: 90, 0: 10}}}}'

qos() { hosttune "$1" "${@:3}" - <<<"devices: {netdev=$nic: {qos: {$2}}}"; } # VERB SETTINGS [OPTION...]
pfc() { dcb pfc show dev "$nic" prio-pfc | grep -o '.:on' | xargs; }
entries() { dcb -N app show dev "$nic" dscp-prio | cut -sd' ' -f2- | xargs; }
ets() { dcb ets show dev "$nic" prio-tc tc-tsa tc-bw | xargs; }
all() { printf "%s show dev $nic\n" pfc ets app | dcb -b - && ethtool -a "$nic"; }
losses() { cat "/sys/class/net/$nic/carrier_down_count"; }
in_use() { ip link set "$nic" up && eventually 30 grep -qv '^0$' "/sys/class/net/$nic/statistics/rx_packets"; }
lab() { echo "$2" >"/sys/module/labdcb/parameters/$1"; }

load_labdcb as=mlx5_core && nic=$(netdev $DCB)
dcb pfc set dev "$nic" delay 7 && dcb app add dev "$nic" dgram-port-prio 4791:5
original=$(all)
exits 0 hosttune verify - <<<"devices: {'$E1000': {qos: {pfc: [3]}}, netdev=$nic: {qos: {trust: pcp}}}" && said 'no DCB'

# On a link that is in use, only what keeps it up is written.
in_use && before=$(losses)
exits 1 hosttune apply /run/lossless.yaml && said 'needs --disruptive'
same "PFC, the entries and the link" "$before" "$(pfc)$(entries)$(losses)"
same "ETS" 'prio-tc 0:0 1:0 2:0 3:1 4:0 5:0 6:0 7:0 tc-tsa 0:ets 1:ets 2:strict 3:strict 4:strict 5:strict 6:strict 7:strict tc-bw 0:10 1:90 2:0 3:0 4:0 5:0 6:0 7:0' "$(ets)"
exits 0 hosttune apply --disruptive /run/lossless.yaml
same "PFC, the entries and pause" '3:on 26:3 48:6 off' "$(pfc) $(entries) $(shown -a "$nic" RX)"
same "the cable's length" 'delay 7' "$(dcb pfc show dev "$nic" delay | xargs)"
tuned=$(all) before=$(losses)
exits 0 as_user hosttune verify /run/lossless.yaml
exits 0 strace -o /run/trace -e trace=sendto hosttune apply --disruptive /run/lossless.yaml
same "changes in a second apply" 0 "$(grep -c RTM_SETDCB /run/trace)"
exits 1 hosttune apply --disruptive - <<<"devices: {netdev=$nic: {pause: {rx: true}}}" && said 'PFC is on for priority 3'
exits 0 qos apply 'dscp: {48: 7}' --disruptive && same "a new priority for a DSCP" "26:3 48:7 $before" "$(entries) $(losses)"
exits 0 hosttune snapshot /run/copy && exits 0 hosttune export --root /run/copy --only devices
said 'pfc: \[3\]' && said 'ets: \{0: 10, 3: 90\}' && said "'48': 7"
exits 0 hosttune revert --disruptive && same "after revert" "$original" "$(all)"
same "an entry of another kind" 'dgram-port-prio 4791:5' "$(dcb app show dev "$nic" dgram-port-prio | xargs)"

exits 0 qos apply 'trust: dscp' --disruptive
same "the usual table" "$(for dscp in {0..63}; do echo "$dscp:$((dscp / 8))"; done | xargs)" "$(entries)"
exits 0 hosttune revert --disruptive && same "after that revert" "$original" "$(all)"

# The kernel acknowledges these as if all were well.
lab refuses 1
exits 1 hosttune apply --disruptive --format json /run/lossless.yaml
same "items with the driver's own error" 5 "$(grep -c 'cannot set it: Input/output error' $OUT)"
lab refuses 0 && lab is_silent 1
exits 4 qos verify 'pfc: []' && said 'does not tell its PFC'
lab is_silent 0
dcb dcbx set dev "$nic" ieee
exits 1 hosttune apply --disruptive /run/lossless.yaml && said firmware
dcb dcbx set dev "$nic" host ieee && sleeper lldpad && systemctl start lldpad
exits 1 hosttune apply --disruptive /run/lossless.yaml && said 'lldpad owns'
systemctl stop lldpad && same "beside other owners" "$original" "$(all)"

# Whatever happens at one call, a revert brings the original back, and a run that exits 0 has done all of its work.
sweep() { # FAULT CALL
	local verb nth calls status now
	for verb in 'apply /run/small.yaml' revert; do
		for ((nth = 0, calls = 0; nth <= calls; nth++)); do
			[[ $verb != revert ]] || hosttune apply /run/small.yaml >/dev/null || fail "apply before a revert"
			# shellcheck disable=SC2086 # the verb has its profile
			{ strace -qq -o /run/trace -e "trace=$2" -e "inject=$2:$1:when=$((nth ? nth : 9999))" hosttune $verb; } >/run/faulty 2>&1
			status=$?
			((nth > 0)) || calls=$(wc -l </run/trace)
			[[ $verb == revert ]] && now=$original || now=$tuned
			[[ $status != 0 || $(all) == "$now" ]] || fail "$verb exited 0 with $1 at $2 $nth, but left $(all): $(</run/faulty)"
			if ! hosttune revert >$OUT 2>&1 || [[ $(all) != "$original" ]]; then
				fail "after $1 at $2 $nth of $verb, revert left $(all): $(cat /run/faulty $OUT)"
			fi
		done
		((calls >= 6)) || fail "$verb made only $calls calls"
		echo "note: $1 at each of the $calls calls of $2 in ${verb%% *}"
	done
}
ip link set "$nic" down && sed 's/, 48: 6//' /run/lossless.yaml >/run/small.yaml
exits 0 hosttune apply /run/small.yaml && tuned=$(all) && exits 0 hosttune revert
sweep signal=KILL recvfrom
sweep error=ENOBUFS sendto
sweep error=ENOBUFS recvfrom

load_labdcb as=bnxt_en && nic=$(netdev $DCB)
dcb app add dev "$nic" dscp-prio 26:2 26:4
original=$(all)
exits 0 qos apply 'pfc: [3]' && same "PFC alone" '3:on tc-bw 0:50 1:50' "$(pfc) $(ets | grep -o 'tc-bw 0:50 1:50')"
exits 0 qos apply 'pfc: [3], ets: {3: 50, 7: strict}, dscp: {26: 3}'
same "as bnxt" '3:on 26:3 on' "$(pfc) $(entries) $(shown -a "$nic" RX)"
exits 0 hosttune revert && same "after bnxt's revert" "$original" "$(all)"
