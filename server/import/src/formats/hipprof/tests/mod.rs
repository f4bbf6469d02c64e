//! Small files in each of hipprof's layouts.

mod counters;
mod damage;
mod events;
mod grouping;
mod totals;

use crate::testing::{Folder, Outcome};

/// Above 2^53, so a time that went through a float comes out wrong.
const EPOCH_NS: i64 = 1_780_000_000_000_000_001;

/// A kernel's name, its start after the process's, and its duration.
type Launch<'a> = (&'a str, i64, i64);

const TABLES: &str = "create table CONFIG (KEY, PID, RANK_ID, START_TIME, TIME_OF_DAY, IP);
    create table STR_TABLE (PID, CONFIG_KEY, TYPE, STR_ID, STR_NAME);";
const DEVICE_COLUMNS: &str = "BeginNs, EndNs, dev_id, queue_id text, _Index";

fn key(pid: i64, second: i64) -> String {
    format!("192_0_2_1_{pid}_{}", 1_780_000_000 + second)
}

/// The tables of a process in the new layout, which starts `second` seconds after [`EPOCH_NS`].
fn process(pid: i64, second: i64, launches: &[Launch]) -> String {
    let (key, start) = (key(pid, second), EPOCH_NS + second * 1_000_000_000);
    let mut sql = format!(
        "insert into CONFIG values ('{key}', {pid}, -1, '5', '{start}', '192.0.2.1');
         create table HIPOPS_{key} ({DEVICE_COLUMNS}, Name text, PARS);"
    );
    for (id, (name, begin, duration)) in (1..).zip(launches) {
        sql += &format!(
            "insert into STR_TABLE values ({pid}, '{key}', 6, {id}, '{name}');
             insert into HIPOPS_{key} values ({start} + {begin}, {start} + {begin} + {duration}, 0, '1', 7, '{id}', '');"
        );
    }
    sql
}

fn database(pid: i64, second: i64, launches: &[Launch]) -> String {
    format!("{TABLES} {}", process(pid, second, launches))
}

/// An event of a trace in the new layout, on a lane with its process's number.
fn event(cat: &str, pid: i64, (name, begin, duration): Launch) -> String {
    let device = if cat.ends_with("OPS") || cat == "HIPCOPY" { r#""devId":0,"queueId":"1","# } else { "" };
    let (ts, begin, end) = (begin as f64 / 1e3, EPOCH_NS + begin, EPOCH_NS + begin + duration);
    format!(
        r#"{{"ph":"X","name":"{name}","pid":{pid},"ts":{ts:.4},"cat":"{cat}","args":{{"BeginNs":"{begin}","EndNs":"{end}",{device}"pid":{pid},"index":7}}}}"#
    )
}

fn trace(pids: &[i64], events: &[String]) -> String {
    let lane = |pid| {
        format!(
            r#"{{"args":{{"name":"[1] Stream on Device 0 IP:192.0.2.1 pid:{pid}"}},"ph":"M","pid":{pid},"name":"process_name"}}"#
        )
    };
    format!(r#"{{"traceEvents":[{}]}}"#, pids.iter().map(lane).chain(events.to_vec()).collect::<Vec<_>>().join(",\n"))
}

fn totals(rows: &[(&str, u64, u64)]) -> String {
    let total = ("Total", rows.iter().map(|row| row.1).sum(), rows.iter().map(|row| row.2).sum());
    let line = |&(name, calls, ns): &(&str, u64, u64)| {
        format!("\"{name}\",\"{calls}\",\"{ns}\",\"{}\",\"12.5\"\n", ns / calls)
    };
    let lines: String = rows.iter().chain([&total]).map(line).collect();
    format!("\"Name\",\"Calls\",\"TotalDurationNs\",\"AverageNs\",\"Percentage\"\n{lines}")
}

const COUNTER_CSV: &str = "\
Index,KernelName,gpu-id,queue-id,pid,grd,wgr,lds,scr,arch_vgpr,sgpr,sig,GRBM_COUNT,TCC_HIT[0],TCC_HIT[1],DispatchNs,BeginNs,EndNs,CompleteNs
0,_Z5scalePf,0,1,40,4096,256,512,0,32,16,0x0,1500,10,20,100,9000,10250,900000
1,_ZL4fillPi,0,1,40,2048,64,0,8,16,16,0x0,2500,30,45,200,12000,14001,950000
";

/// A dispatch in the counter text, ending with the lines of one counter set.
fn counter_block(symbol: &str, seconds: &str, set: &str) -> String {
    format!(
        "kernel-name:\"{symbol}\"\n kernel dispatch index     0\n gpu id     1\n process id     40\n grid size     4096\n \
         work group size     256\n vgpr count     8\n signal handle     0x0\n kernel time     {seconds}(s)\n \
         performance     1400.5(Gflops)\n shared memory operation     6\n{set}\n"
    )
}

const GENERAL_SET: &str = " L2 cache write unit is stalled     0.0(%)\n L2 cache hit rate     59.625(%)\n";
const READ_SET: &str = " number of L2 cache read requests     128.0\n size of L2 cache read     8.125(kilobytes)\n";

fn names(outcome: &Outcome) -> Vec<&str> {
    outcome.runs.iter().map(|run| run.name.as_str()).collect()
}

fn skipped(folder: &Folder) -> Vec<String> {
    folder.import().skipped.iter().map(|note| format!("{}: {}", note.path, note.text)).collect()
}
