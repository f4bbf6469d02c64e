//! Each limit refuses by name, and lets the same input through once it is raised.

use std::io::Write;

use crate::support::*;

#[test]
fn import_limits_hold_on_the_command_line_and_on_the_server() {
    let archive = zstd::encode_all(&tar(&[("1_kernel_trace.csv", &large_trace(1000, 1))])[..], 1).unwrap();
    let members = tar(&[("1_kernel_trace.csv", &small_trace(1)), ("a.log", "a"), ("b.log", "b"), ("c.log", "c")]);
    let long_line = trace([("short", 1, 5), (&"k".repeat(5000), 1, 5)]).into_bytes();
    let cases = [
        ("--max-unpacked", "10K", "app/all.tar.zst", archive),
        ("--max-files", "3", "app/all.tar", members),
        ("--max-line", "1K", "app/1_kernel_trace.csv", long_line),
        ("--max-nesting", "3", "app/a/b/c/1_kernel_trace.csv", small_trace(1).into_bytes()),
    ];
    for (flag, limit, path, contents) in cases {
        let sandbox = Sandbox::new();
        sandbox.write(path, &contents).run(&["import", "app", flag, limit]).assert_failed(1, flag);
        assert_contains(&sandbox.serve(&[flag, limit]).upload("wait=true", &[(path, contents)]).json()["failed"], flag);
        assert_eq!(sandbox.count("runs"), 0);
        sandbox.text(&["import", "app", flag, "1000000"]);
        sandbox.assert_sound();
    }
}

#[test]
fn an_upload_past_a_limit_is_refused_before_it_ends() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&["--max-upload", "4M", "--max-files", "2"]);
    let announced = Server::read_refusal(server.begin_upload("Content-Length: 1000000000000"));
    assert_contains(&announced, "413 Payload Too Large");
    assert_contains(&announced, "larger than 4194304 bytes, which is the limit (--max-upload)");

    // Neither of these bodies says how long it is, and neither ever ends.
    let (file, head) =
        (multipart(&[("a", vec![b'x'; 5 << 20])]), [&b"--b0undary\r\nA: "[..], &vec![b'x'; 3 << 20]].concat());
    for (body, cause) in [(file, "--max-upload"), (head, "a part's head does not end")] {
        let mut stream = server.begin_upload("Transfer-Encoding: chunked");
        write!(stream, "{:x}\r\n", body.len()).and_then(|()| stream.write_all(&body)).unwrap();
        assert_contains(Server::read_refusal(stream), cause);
    }
    server.upload("", &[("a", ""), ("b", ""), ("c", "")]).assert_refused(413, "--max-files");
    sandbox.assert_sound();
    assert_eq!(
        server.upload("wait=true", &[("app/1_kernel_trace.csv", small_trace(1))]).json()["runs"][0]["dispatches"],
        4
    );
}
