//! Commands with `--server`.

use serde_json::json;

use crate::support::*;

#[test]
fn a_client_imports_lists_and_deletes_on_a_server_under_a_prefix() {
    let (team, client) = (Sandbox::new(), Sandbox::new());
    let token = team.token("ci", "editor");
    let server = team.serve(&["--auth", "--public-url", "https://team.example/board"]);
    let url = format!("{}/board", server.url);
    let remote =
        |args: &[&str]| Finished::of(client.command(args).args(["--server", &url]).env("PROFBOARD_TOKEN", &token));
    client.results("a \"b\"; ü", &large_trace(20_000, 1)).write("a \"b\"; ü/empty.log", "");

    let first = remote(&["import", "a \"b\"; ü", "--tag", "commit=0", "--arch", "gfx942"]);
    let run = team.json(&["runs"])[0].clone();
    assert_eq!(
        [&run["name"], &run["tags"], &run["dispatches"]],
        [&json!("a \"b\"; ü"), &json!({"commit": "0"}), &json!(20_000)]
    );
    assert_contains(first.stdout, &format!("https://team.example/board/runs/{}\n", run["id"].as_str().unwrap()));

    let again = remote(&["import", "a \"b\"; ü", "--name", "ci/night", "--json"]);
    assert_eq!((again.code, &again.json()["runs"]), (Some(0), &team.json(&["runs"])));
    for args in
        [&["runs", "--tag", "commit=0"][..], &["kernels", "ci/night"], &["regions", &run["id"].as_str().unwrap()[..6]]]
    {
        assert_eq!(remote(args).stdout, team.text(args));
    }
    remote(&["delete", "ci/night"]);
    remote(&["kernels", "ci/night"]).assert_failed(1, "was deleted");
    assert_eq!(remote(&["undelete", "ci/night", "--json"]).json(), team.json(&["runs"]));
    assert!(!client.path("data").exists());
    team.assert_sound();
}

#[test]
fn a_client_says_why_a_server_refused() {
    let sandbox = Sandbox::new();
    let [viewer, editor] = ["viewer", "editor"].map(|role| sandbox.token(role, role));
    let server = sandbox.results("app", &large_trace(50_000, 1)).serve(&["--auth", "--max-upload", "1K"]);
    let import = |flags: &[&str]| sandbox.run(&[&["import", "--server", &server.url], flags].concat());
    import(&["app"]).assert_failed(1, "needs a token; set PROFBOARD_TOKEN");
    import(&["app", "--token", "pb_wrong"]).assert_failed(1, "the token is wrong");
    import(&["app", "--token", &viewer]).assert_failed(1, "can only view");
    import(&["missing", "--token", &editor]).assert_failed(1, "missing: cannot be read");
    assert_contains(&import(&["app", "--token", &editor, "--json"]).json()["failed"][0]["error"], "--max-upload");
}
