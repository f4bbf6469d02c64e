//! Links, saved views and exported reports.

use serde_json::json;

use crate::support::*;

fn page(server: &Server, path: &str) -> String {
    server.request("GET", path, &[], "").text
}

/// These ids, keys and parameters were in links of version 1. They must never be changed to make this pass.
#[test]
fn old_links_keep_their_meaning() {
    let sandbox = Sandbox::new();
    let head = "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\n";
    let run = |folder, kernels: [(&str, u64); 6]| {
        let rows = kernels
            .iter()
            .zip(1..)
            .map(|((name, ns), id)| format!("KERNEL_DISPATCH,1,1,{id},{name},{id},{id}000,{}\n", id * 1000 + ns));
        sandbox.import(folder, &(head.to_owned() + &rows.collect::<String>()))
    };
    run("a", [("foo", 900), ("foo", 100), ("for", 5), ("f_init", 6), ("zip", 7), ("fix", 8)]);
    run("b", [("far", 800), ("far", 300), ("for", 5), ("f_init", 6), ("zip", 7), ("fix", 8)]);
    let server = sandbox.serve(&[]);
    let comparison = server.get(
        "compare?v=1&base=e95ca61198ab075c&candidate=692dee9b704dd594&pair=7518fed909c5.8818fee0c8d7&hide=7818fed90622\
         &filter=%2F%5Ef%2F&hide_setup=true&warmup=1",
    );
    assert_eq!(column(&comparison["rows"], "kernel"), json!(["foo", "fix"]));
    assert_eq!(column(&comparison["sides"], "total_ns"), json!([108, 308]));
    let trend = server.get("trends?v=1&row=7518fed909c5&per_call=true&split=none&x=date&by=kernels");
    assert_eq!(column(&trend["lines"][0]["points"], "value"), json!([500.0, null]));
    assert_contains(page(&server, "/runs/e95ca61198ab075c/kernels/7518fed909c5"), "og:title\" content=\"a\"");
}

#[test]
fn a_saved_view_fixes_its_runs_and_outlives_them() {
    let sandbox = Sandbox::new();
    let [base, candidate] =
        [("a", 1000), ("b", 2000)].map(|(name, ns)| sandbox.import(name, &steady_trace(&[("k", ns)])));
    sandbox.text(&["edit", &base, "--tag", "branch=main"]);
    let server = sandbox.serve(&[]);
    let link = "compare?base=branch%3Dmain&candidate=b&sort=name";
    let new = json!({"title": "Why \"k\" <b>", "note": "See {base}.", "link": link});
    let view = server.send_json("POST", "views", &new).json();
    assert_eq!(view["link"], format!("compare?base={base}&candidate={candidate}&sort=name"));
    assert_eq!(server.send_json("POST", "views", &new).json(), view);
    assert_eq!(server.get("views")["items"], json!([view]));

    let id = view["id"].as_str().unwrap();
    let shell = page(&server, &format!("/v/{id}"));
    assert_contains(&shell, "og:title\" content=\"Why &quot;k&quot; &lt;b&gt;\"");
    assert_contains(
        &shell,
        "og:description\" content=\"See {base}. A step is 1.91× slower in elapsed time (1.10 µs → 2.10 µs), measured \
         once. All of the change is compute, mainly in k. GPUs:",
    );

    sandbox.text(&["delete", &candidate]);
    server.call("GET", view["link"].as_str().unwrap()).assert_refused(410, "the run 'b' was deleted");
    assert_contains(page(&server, &format!("/v/{id}")), "The run 'b' was deleted.");
    assert_eq!(server.call("DELETE", &format!("views/{id}")).json(), view);
    server.call("GET", &format!("views/{id}")).assert_refused(404, "no saved view");
}

#[test]
fn a_view_leads_only_to_a_page_of_this_server() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    let save = |title: &str, link: &str| server.send_json("POST", "views", &json!({"title": title, "link": link}));
    for link in ["https://example.org/", "//example.org", "/\\example.org", "javascript:void(0)", "../x", "v/1"] {
        save("t", link).assert_refused(400, "a page of this server");
    }
    save(" ", "trends").assert_refused(400, "cannot be empty");
    assert_eq!(save("t", "/trends?split=compiler").json()["link"], "trends?split=compiler");
}

#[test]
fn a_link_unfurls_unless_the_server_needs_a_sign_in() {
    let sandbox = Sandbox::new();
    let [base, candidate] =
        [("one", 1000), ("two", 2000)].map(|(name, ns)| sandbox.import(name, &steady_trace(&[("k", ns)])));
    let link = format!("/compare?base={base}&candidate={candidate}");
    assert_contains(page(&sandbox.serve(&[]), &link), "og:title\" content=\"two against one\"");
    sandbox.token("someone", "viewer");
    assert!(!page(&sandbox.serve(&["--auth"]), &link).contains("og:"));
}

#[test]
fn reports_stand_alone_and_keep_names_as_text() {
    let sandbox = Sandbox::new();
    let name = "=1+1<script>x</script>|*";
    let [base, candidate] =
        [("<i>_a_", 1000), ("b", 2000)].map(|(folder, ns)| sandbox.import(folder, &steady_trace(&[(name, ns)])));
    sandbox.text(&["compare", &base, &candidate, "--html", "r.html", "--markdown", "r.md", "--csv", "r.csv"]);
    let server = sandbox.serve(&[]);
    let [html, markdown, csv] = ["html", "md", "csv"].map(|format| {
        let reply = server.call("GET", &format!("compare/export/{format}?base={base}&candidate={candidate}"));
        assert_eq!(reply.header("content-disposition"), format!("attachment; filename=\"comparison.{format}\""));
        assert_eq!(reply.text, std::fs::read_to_string(sandbox.path(&format!("r.{format}"))).unwrap());
        reply.text
    });
    assert_eq!(html.matches("<svg").count(), 3);
    assert_contains(&html, "<code>=1+1&lt;script&gt;x&lt;/script&gt;|*</code>");
    assert!(["<script", "<i>", "src=", "href="].iter().all(|markup| !html.contains(markup)));
    assert_contains(&markdown, "## b against \\<i\\>\\_a\\_\n");
    assert_contains(&markdown, "| `=1+1<script>x</script>\\|*` | 10.0 µs | 20.0 µs | +10.0 µs | 2.00× slower |");
    assert_contains(&csv, "\n'=1+1<script>x</script>|*,<i>_a_,b,slower,10,10,10000,20000,10000,");
}

#[test]
fn every_export_says_what_it_covers() {
    let sandbox = Sandbox::new();
    sandbox.results("a", &steady_trace(&[("mm_old", 1000), ("mm_fill", 10), ("softmax", 8990)]));
    sandbox.results("b", &steady_trace(&[("mm_new", 2000), ("mm_fill", 10), ("softmax", 4000)]));
    let rows = ["a", "b", "--device", "MI300X", "--filter", "mm", "--hide", "mm_fill", "--pair", "mm_old=mm_new"];
    let compare = [&["compare"], &rows[..], &["--html", "c.html", "--markdown", "c.md", "--csv", "c.csv"]].concat();
    let check = [&["check"], &rows[..], &["--markdown", "g.md", "--junit", "g.xml"]].concat();
    let printed = [sandbox.text(&compare), sandbox.run(&check).stdout];
    assert_contains(&printed[0], "This covers 1 of 3 kernels, with 10.0% of the baseline's time.");

    let files =
        ["c.html", "c.md", "c.csv", "g.md", "g.xml"].map(|file| std::fs::read_to_string(sandbox.path(file)).unwrap());
    for text in files.into_iter().chain(printed) {
        let text = text.replace("</dt><dd>", ": ").replace("\" value=\"", ": ").replace('\\', "");
        for line in ["GPUs: MI300X", "Filter: mm", "Hidden: mm_fill", "Paired: mm_old = mm_new"] {
            assert_contains(&text, line);
        }
    }
}
