//! JUnit XML, which CI systems show as test results.

use profboard_api::{Check, CheckItem, CheckKind, CheckStatus, ScopeLine};

use super::escape;

pub fn check(check: &Check) -> String {
    let case = |CheckItem { kind, name, passed, message }: &CheckItem| {
        let class = match kind {
            CheckKind::Regression => "profboard.regression",
            CheckKind::Budget => "profboard.budget",
            CheckKind::Coverage => "profboard.coverage",
            CheckKind::Unjudged => "profboard.unjudged",
        };
        let (name, message) = (escape(name), escape(message));
        let result = match passed {
            true => format!("<system-out>{message}</system-out>"),
            false if *kind == CheckKind::Unjudged => format!("<error message=\"{message}\">{message}</error>"),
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
    let errors = check.findings.iter().filter(|finding| finding.kind == CheckKind::Unjudged).count();
    let failures = check.findings.iter().filter(|finding| !finding.passed).count() - errors;
    let (tests, skipped) = (cases.len(), u8::from(is_skipped));
    let counts = format!("tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\"");
    let property =
        |line: &ScopeLine| format!("<property name=\"{}\" value=\"{}\"/>", escape(&line.name), escape(&line.value));
    let properties = format!("    <properties>{}</properties>\n", check.scope.iter().map(property).collect::<String>());
    let suite =
        format!("  <testsuite name=\"profboard check\" {counts}>\n{properties}{}  </testsuite>", cases.concat());
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n{suite}\n</testsuites>\n")
}
