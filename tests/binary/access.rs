//! Who can reach what.

use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn every_documented_route_needs_a_token_and_every_change_an_editors() {
    let sandbox = Sandbox::new();
    let id = sandbox.import("secret-name", &small_trace(1));
    let [viewer, editor] = ["viewer", "editor"].map(|role| format!("Bearer {}", sandbox.token(role, role)));
    let server = sandbox.serve(&["--auth"]);
    let document = server.request("GET", "/api/v1/openapi.json", &[("authorization", &viewer)], "").json();

    let (mut open, mut changes) = (Vec::new(), 0);
    for (template, operations) in document["paths"].as_object().unwrap() {
        let parts = template.split('/').map(|part| if part.starts_with('{') { id.as_str() } else { part });
        let path = parts.collect::<Vec<_>>().join("/");
        for method in operations.as_object().unwrap().keys().map(|method| method.to_uppercase()) {
            let status = |headers: &[(&str, &str)]| server.request(&method, &path, headers, "").status;
            if status(&[]) != 401 {
                open.push(format!("{method} {template}"));
                continue;
            }
            assert_eq!(status(&[("authorization", "Bearer pb_wrong")]), 401, "{method} {template}");
            let is_change = method != "GET" && template != "/api/v1/session";
            let as_viewer = status(&[("authorization", &viewer)]);
            assert!(as_viewer != 401 && (as_viewer == 403) == is_change, "{method} {template}: {as_viewer}");
            changes += usize::from(is_change);
        }
    }
    assert_eq!(open, ["GET /api/v1/health", "POST /api/v1/session"]);
    assert!(changes >= 6);
    assert_eq!(column(&sandbox.json(&["runs"]), "name"), json!(["secret-name"]));
    assert_eq!(server.request("DELETE", &format!("/api/v1/runs/{id}"), &[("authorization", &editor)], "").status, 200);
}

#[test]
fn a_shared_link_shows_nothing_before_the_sign_in() {
    let sandbox = Sandbox::new();
    let id = sandbox.import("secret-name", &small_trace(1));
    let server = sandbox.serve(&["--auth"]);
    let page = server.request("GET", &format!("/runs/{id}"), &[], "");
    assert_eq!((page.status, page.header("content-type")), (200, "text/html; charset=utf-8"));
    for path in [&format!("/runs/{id}"), "//api/v1/runs", "/api//v1/runs", "/%61pi/v1/runs", "/api/v1/health/../runs"] {
        assert!(!server.request("GET", path, &[], "").text.contains("secret-name"), "{path}");
    }
}

#[test]
fn the_first_start_on_a_public_address_prints_a_link_that_signs_a_browser_in() {
    let sandbox = Sandbox::new();
    let start = || Server::start(sandbox.command(&["serve", "--listen", "0.0.0.0:0", "--log-requests"]));
    let server = start();
    let token = server.next_line().split_once("/#token=").unwrap().1.to_owned();
    server.call("GET", "session").assert_refused(401, "sign in");
    server.send_json("POST", "session", &json!({"token": "pb_wrong"})).assert_refused(401, "the token is wrong");

    let reply = server.send_json("POST", "session", &json!({"token": token}));
    assert_eq!((&reply.json()["name"], &reply.json()["can_edit"]), (&json!("admin"), &json!(true)));
    assert_contains(reply.header("set-cookie"), "; HttpOnly; SameSite=Strict; Path=/;");
    let cookie = reply.header("set-cookie").split(';').next().unwrap();
    let stored =
        ["", "-wal"].map(|ending| std::fs::read(sandbox.path(&format!("data/profboard.sqlite{ending}"))).unwrap());
    for secret in [&token, cookie.split_once('=').unwrap().1] {
        assert!(!holds(&stored.concat(), secret) && !server.log().contains(secret));
    }

    drop(server);
    let server = start();
    assert!(!server.next_line().contains("#token="));
    let with_cookie = |method| server.request(method, "/api/v1/session", &[("cookie", &format!("a=b; {cookie}"))], "");
    assert_eq!(with_cookie("GET").status, 200);
    assert_contains(with_cookie("DELETE").header("set-cookie"), "Max-Age=0");
    with_cookie("GET").assert_refused(401, "the session has ended");
}

#[test]
fn revoking_a_token_ends_its_use_and_its_sessions_at_once() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&["--auth"]);
    let token = sandbox.token("ci", "viewer");
    sandbox.run(&["token", "create", "ci"]).assert_failed(1, "a token named 'ci' already");
    assert_eq!(column(&sandbox.json(&["token", "list"]), "role"), json!(["editor", "viewer"]));
    let signed_in = server.send_json("POST", "session", &json!({"token": token}));
    let bearer = format!("Bearer {token}");
    let credentials =
        [("authorization", bearer.as_str()), ("cookie", signed_in.header("set-cookie").split(';').next().unwrap())];
    let statuses = || credentials.map(|header| server.request("GET", "/api/v1/runs", &[header], "").status);

    assert_eq!(statuses(), [200, 200]);
    sandbox.text(&["token", "revoke", "ci"]);
    assert_eq!(statuses(), [401, 401]);
    sandbox.token("ci", "editor");
    assert_eq!(statuses(), [401, 401]);
    sandbox.run(&["token", "revoke", "nobody"]).assert_failed(1, "no token named 'nobody'");
}

#[test]
fn unknown_hosts_and_cross_site_writes_are_refused() {
    let sandbox = Sandbox::new();
    let path = format!("/api/v1/runs/{}/restore", sandbox.import("app", &small_trace(1)));
    let server = sandbox.serve(&[]);
    for (host, status) in
        [("localhost:9", 200), ("[::1]", 200), ("other.example", 403), ("localhost.other.example", 403)]
    {
        assert_eq!(server.request("GET", "/api/v1/runs", &[("host", host)], "").status, status, "{host}");
    }
    for (header, status) in [
        (("origin", server.url.as_str()), 200),
        (("sec-fetch-site", "same-origin"), 200),
        (("origin", "http://other.example"), 403),
        (("origin", "http://127.0.0.1:9"), 403),
        (("origin", "null"), 403),
        (("sec-fetch-site", "cross-site"), 403),
        (("sec-fetch-site", "same-site"), 403),
    ] {
        assert_eq!(server.request("POST", &path, &[header], "").status, status, "{header:?}");
    }
    let page = server.request("GET", "/", &[("sec-fetch-site", "cross-site")], "");
    assert_eq!((page.status, page.header("x-content-type-options")), (200, "nosniff"));
    assert_contains(
        page.header("content-security-policy"),
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval';",
    );
}

#[test]
fn a_public_url_sets_links_hosts_and_a_prefix_that_a_proxy_may_strip() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&["--auth", "--public-url", "https://team.example/gpu/board"]);
    let token = server.next_line().split_once("https://team.example/gpu/board/#token=").unwrap().1.to_owned();
    let headers = [("host", "team.example"), ("origin", "https://team.example"), ("content-type", "application/json")];
    for prefix in ["/gpu/board", ""] {
        let reply =
            server.request("POST", &format!("{prefix}/api/v1/session"), &headers, json!({"token": token}).to_string());
        assert_eq!(reply.json()["public_url"], "https://team.example/gpu/board/");
        assert_contains(reply.header("set-cookie"), "; Secure; Path=/gpu/board/;");
        assert_eq!(server.request("GET", &format!("{prefix}/api/v1/runs"), &[], "").status, 401);
        assert_contains(server.request("GET", &format!("{prefix}/runs/1"), &[], "").text, "<base href=\"/gpu/board/\"");
    }
    assert_eq!(server.request("GET", "/gpu/board?q=x", &[], "").status, 200);
    assert_eq!(server.request("GET", "/", &[("host", "other.example")], "").status, 403);
}

#[test]
fn the_log_has_a_json_line_for_each_change_with_its_author() {
    let sandbox = Sandbox::new();
    let path = format!("/api/v1/runs/{}", sandbox.import("app", &small_trace(1)));
    let bearer = format!("Bearer {}", sandbox.token("ci", "editor"));
    let server = sandbox.serve(&["--auth", "--log-format", "json"]);
    assert_eq!(server.get("health"), json!({"status": "ok"}));
    server.request("DELETE", &path, &[("authorization", &bearer)], "");
    let line: Value = serde_json::from_str(&server.log()).unwrap();
    assert_eq!([&line["method"], &line["path"], &line["user"]], ["DELETE", &path, "ci"]);
    assert_eq!(line["status"], 200);
}

#[test]
#[ignore = "needs root, to be a second user; `make test` runs it as root"]
fn another_user_of_the_machine_needs_a_token() {
    const NOBODY: u32 = 65534;
    let sandbox = Sandbox::new();
    let id = sandbox.import("secret-name", &small_trace(1));
    let (bearer, server) =
        (format!("Authorization: Bearer {}\r\n", sandbox.token("ana", "viewer")), sandbox.serve(&[]));
    let as_other = |request: &str, header: &str, then: &str| {
        let script = format!(
            "exec 3<>/dev/tcp/127.0.0.1/{}; printf %s \"$0\" >&3; {then}",
            server.url.rsplit(':').next().unwrap()
        );
        let request = format!("{request} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{header}\r\n");
        Finished::of(Command::new("bash").uid(NOBODY).current_dir("/").args(["-c", &script, &request])).stdout
    };
    let purge = format!("DELETE /api/v1/runs/{id}?purge=true");
    assert_contains(as_other("GET /api/v1/runs", "", "cat <&3"), "only the user who started this server");
    assert_contains(as_other(&purge, "", "cat <&3"), "401 Unauthorized");
    assert!(!as_other(&format!("GET /runs/{id}"), "", "cat <&3").contains("secret-name"));
    // The kernel lists a socket that was closed at once as root's.
    (0..20).for_each(|_| drop(as_other(&purge, "", "")));
    assert_contains(as_other("GET /api/v1/runs", &bearer, "cat <&3"), "secret-name");
    assert_eq!(server.get("runs")["total"], 1);
}

#[test]
fn a_public_url_alone_asks_for_a_sign_in() {
    let sandbox = Sandbox::new();
    sandbox.serve(&["--public-url", "https://team.example"]).call("GET", "runs").assert_refused(401, "sign in");
}

#[test]
fn the_machines_name_is_not_accepted_under_another_domain() {
    let sandbox = Sandbox::new();
    let server = Server::start(sandbox.command(&["serve", "--listen", "0.0.0.0:0"]));
    let machine = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    let status = |host: &str| server.request("GET", "/api/v1/health", &[("host", host)], "").status;
    assert_eq!([status(machine.trim()), status(&format!("{}.other.example", machine.trim()))], [200, 403]);
}
