//! Which GPUs a run has, and what is said of each.

use serde_json::json;

use crate::support::*;

#[test]
fn a_devices_index_does_not_depend_on_which_started_first() {
    let sandbox = Sandbox::new();
    let pair = [("gemm", 1, 1000), ("gemm", 2, 2000)];
    sandbox.results("a", &trace(pair)).results("b", &trace(pair.into_iter().rev()));
    let row = &sandbox.json(&["compare", "a", "b", "--device-index", "0"])["rows"][0];
    assert_eq!(column(&row["cells"], "total_ns"), json!([1000, 1000]));
}

#[test]
fn ranks_that_report_the_same_number_have_a_gpu_each() {
    let sandbox = Sandbox::new();
    sandbox.job("job", &[1000, 9000]).text(&["import", "job"]);
    let devices = &sandbox.serve(&[]).get("runs/job")["devices"];
    assert_eq!(column(devices, "label"), json!(["GPU 1 of rank 0", "GPU 1 of rank 1"]));
    assert_eq!(column(devices, "kernel_time_ns"), json!([10_000, 90_000]));
}

#[test]
fn calls_on_different_models_share_no_quantiles() {
    let sandbox = Sandbox::new();
    let agents = "Node_Id,Logical_Node_Id,Agent_Type,Cu_Count,Gfx_Target_Version,Name,Product_Name\n\
                  1,1,GPU,110,90010,gfx90a,MI250X\n2,2,GPU,304,90402,gfx942,MI300X\n";
    sandbox.write("mixed/1_agent_info.csv", agents);
    sandbox.import("mixed", &trace([("gemm", 1, 3000), ("gemm", 2, 1000), ("copy", 2, 10)]));
    let kernels = sandbox.json(&["kernels", "mixed"]);
    assert_eq!(column(&kernels, "total_ns"), json!([4000, 10]));
    assert_eq!(column(&kernels, "median_ns"), json!([null, 10]));
    assert_eq!(column(&kernels[0]["by_model"], "product"), json!(["MI250X", "MI300X"]));
    assert_eq!(column(&kernels[0]["by_model"], "median_ns"), json!([3000, 1000]));
}
