//! JUnit XML, which CI systems show as test results.

use profboard_api::{Check, CheckStatus, Finding, FindingKind};

use super::escape;

pub fn check(check: &Check) -> String {
    let case = |Finding { kind, name, passed, message }: &Finding| {
        let class = match kind {
            FindingKind::Regression => "profboard.regression",
            FindingKind::Budget => "profboard.budget",
            FindingKind::Coverage => "profboard.coverage",
        };
        let (name, message) = (escape(name), escape(message));
        let result = match passed {
            true => format!("<system-out>{message}</system-out>"),
            false => format!("<failure message=\"{message}\">{message}</failure>"),
        };
        format!("    <testcase classname=\"{class}\" name=\"{name}\">{result}</testcase>\n")
    };
    let mut cases: Vec<String> = check.findings.iter().map(case).collect();
    let is_skipped = check.status == CheckStatus::Skipped;
    if is_skipped {
        let reason = escape(&format!("{} {}", check.headline, check.notes.join(" ")));
        cases.push(format!(
            "    <testcase classname=\"profboard\" name=\"check\"><skipped message=\"{reason}\"/></testcase>\n"
        ));
    }
    let failures = check.findings.iter().filter(|finding| !finding.passed).count();
    let counts =
        format!("tests=\"{}\" failures=\"{failures}\" errors=\"0\" skipped=\"{}\"", cases.len(), u8::from(is_skipped));
    let suite = format!("  <testsuite name=\"profboard check\" {counts}>\n{}  </testsuite>", cases.concat());
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n{suite}\n</testsuites>\n")
}
