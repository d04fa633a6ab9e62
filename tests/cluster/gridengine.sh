# Sets up a Grid Engine cell and starts its master. services.sh sources this on the login node.
programs=/usr/lib/gridengine resources=/usr/share/gridengine/util/resources common=$SGE_ROOT/default/common
nodes=$(awk '$2 ~ /^node/ { printf "%s ", $2 }' /etc/hosts)
mkdir -p "$common/local_conf" "$SGE_ROOT/master/job_scripts" "$SGE_ROOT/execd" "$SGE_ROOT/bin" "$SGE_ROOT/utilbin"
ln -s /usr/share/gridengine/util "$SGE_ROOT/util"
architecture=$("$SGE_ROOT/util/arch")
ln -s $programs "$SGE_ROOT/bin/$architecture"
ln -s $programs "$SGE_ROOT/utilbin/$architecture"
echo login >"$common/act_qmaster"

# changed KEY=VALUE...: copies Grid Engine's settings with these changed.
changed() {
    edits=
    for change; do edits="$edits s|^${change%%=*}[[:space:]].*|${change%%=*} ${change#*=}|;"; done
    sed -e ':join' -e '/\\$/ { N; s/\\\n *//; b join }' -e "$edits"
}

spool="$common;$SGE_ROOT/master"
changed admin_user=tester spooling_method=classic spooling_lib=libspoolc "spooling_params=$spool" \
    "qmaster_spool_dir=$SGE_ROOT/master" </usr/share/gridengine/default-bootstrap >"$common/bootstrap"
changed "execd_spool_dir=$SGE_ROOT/execd" mailer=/bin/true load_report_time=00:00:02 login_shells=none \
    max_unheard=00:00:30 \
    "reporting_params=accounting=true accounting_flush_time=00:00:00" \
    </usr/share/gridengine/default-configuration >/tmp/global
$programs/spoolinit classic libspoolc "$spool" init
$programs/spooldefaults configuration /tmp/global
$programs/spooldefaults complexes $resources/centry
$programs/spooldefaults usersets $resources/usersets
$programs/spooldefaults managers tester
SGE_ND=1 sge_qmaster 3>&- &
soon 'qconf -sh'

for node in login $nodes; do qconf -ah "$node" || :; qconf -as "$node"; done
qconf -ssconf | changed schedule_interval=0:0:2 flush_submit_sec=1 flush_finish_sec=1 schedd_job_info=true \
    job_load_adjustments=NONE >/tmp/scheduler
qconf -Msconf /tmp/scheduler
for pair in 'spread:$round_robin' 'fill:$fill_up' 'smp:$pe_slots'; do
    printf '%s\n' "pe_name ${pair%:*}" "slots 999" "user_lists NONE" "xuser_lists NONE" "start_proc_args NONE" \
        "stop_proc_args NONE" "allocation_rule ${pair#*:}" "control_slaves TRUE" "job_is_first_task FALSE" \
        "urgency_slots min" "accounting_summary FALSE" "qsort_args NONE" >/tmp/environment
    qconf -Ap /tmp/environment
done
qconf -sq | changed qname=all.q "hostlist=$nodes" slots=4 "pe_list=spread fill smp" load_thresholds=NONE \
    shell=/bin/sh >/tmp/queue
qconf -Aq /tmp/queue
