use std::io::{Cursor, Write};

use crate::testing::Folder;
use crate::{Grouping, Limits};

const TRACE: &str = "Kind,Kernel_Name,Start_Timestamp,End_Timestamp\nKERNEL_DISPATCH,gemm,100,170\n";
const MEMBER: (&str, &[u8]) = ("job/out_kernel_trace.csv", TRACE.as_bytes());

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(contents).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, contents) in members {
        let mut header = tar::Header::new_ustar();
        // The builder's own setter refuses `..`.
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(contents.len() as u64);
        header.set_cksum();
        archive.append(&header, *contents).unwrap();
    }
    archive.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn archives() -> [(&'static str, Vec<u8>); 6] {
    [
        ("job.zip", zip(&[MEMBER, ("__MACOSX/job/._out_kernel_trace.csv", b"fork")])),
        ("job.tar", tar(&[MEMBER])),
        ("job.tar.gz", gzip(&tar(&[MEMBER]))),
        ("job.tar.zst", zstd::encode_all(&tar(&[MEMBER])[..], 1).unwrap()),
        ("job/out_kernel_trace.csv.gz", gzip(MEMBER.1)),
        ("outer.zip", zip(&[("job.tgz", &gzip(&tar(&[MEMBER])))])),
    ]
}

#[test]
fn every_kind_of_archive_gives_the_run_and_id_of_the_plain_file() {
    let plain = Folder::new().file("elsewhere/renamed.csv", TRACE).only_run();
    for (name, bytes) in archives() {
        let found = Folder::new().file(name, bytes).only_run();
        assert_eq!(
            (&found.id, found.name.as_str(), found.kernel("gemm")),
            (&plain.id, "job", (Some(1), Some(70))),
            "{name}"
        );
    }
    assert_ne!(Folder::new().file("elsewhere/renamed.csv", TRACE.replace("170", "171")).only_run().id, plain.id);
}

#[test]
fn a_cut_off_archive_fails_and_its_neighbour_is_kept() {
    for (name, bytes) in archives() {
        for kept in [bytes.len() / 3, bytes.len() / 2, bytes.len() - 3] {
            let outcome = Folder::new().file(name, &bytes[..kept]).file("good_kernel_trace.csv", TRACE).import();
            assert_eq!((outcome.runs.len(), outcome.failed.len()), (1, 1), "{name} cut to {kept}");
            assert!(
                outcome.failed[0].path.ends_with(name) && outcome.failed[0].text.contains("cut off"),
                "{:?}",
                outcome.failed
            );
        }
    }
}

#[test]
fn a_member_that_climbs_out_fails_alone() {
    let members = [MEMBER, ("../escape.csv", b"x"), ("job\\..\\..\\escape.csv", b"x")];
    for (name, bytes) in [("job.zip", zip(&members)), ("job.tar", tar(&members))] {
        let outcome = Folder::new().file(name, bytes).import();
        assert_eq!((outcome.runs.len(), outcome.failed.len()), (1, 2));
        assert!(outcome.failed.iter().all(|note| note.path.contains("escape.csv") && note.text.contains("climbs out")));
    }
}

#[test]
fn files_that_hold_no_results_are_named_with_the_cause() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n";
    for (name, contents, cause) in [
        ("a_results.db", pointer.as_bytes(), "Git LFS pointer"),
        ("a_results.db", b"garbage", "corrupt"),
        ("a_results.db", b"", "empty"),
        ("notes.txt", b"hello", "not a profiler result"),
        ("none.zip", &zip(&[]), "holds no files"),
    ] {
        let refusal = Folder::new().file(name, contents).refusal();
        assert!(refusal.contains(name) && refusal.contains(cause), "{refusal}");
    }
    assert!(Folder::new().refusal().contains("there are no files"));
}

#[test]
fn each_limit_is_named_when_it_is_hit() {
    let (usual, three) = (Limits::default(), zip(&[MEMBER, ("a", b"1"), ("b", b"2")]));
    let deep = (0..7).fold(MEMBER.1.to_vec(), |bytes, _| gzip(&bytes));
    for (limits, name, bytes, cause) in [
        (Limits { unpacked_bytes: 1000, ..usual }, "big.gz", &gzip(&[0; 2000])[..], "--max-unpacked"),
        (Limits { files: 2, ..usual }, "job.zip", &three, "--max-files"),
        (Limits { files: 0, ..usual }, "a.csv", MEMBER.1, "--max-files"),
        (Limits { line_bytes: 20, ..usual }, "a.csv", MEMBER.1, "--max-line"),
        (Limits { nesting: 3, ..usual }, "a/b/c/d.csv", MEMBER.1, "--max-nesting"),
        (usual, "deep.gz", &deep, "nested more than"),
    ] {
        let mut folder = Folder::new();
        folder.limits = limits;
        let refusal = folder.file(name, bytes).refusal();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_file_beside_its_compressed_copy_counts_once() {
    let outcome = Folder::new().file("a.csv", TRACE).file("a.csv.gz", gzip(MEMBER.1)).import();
    assert_eq!((outcome.runs.len(), outcome.skipped.len()), (1, 1));
}

#[test]
fn namesakes_are_told_apart_by_folder_or_joined_on_request() {
    let folder = Folder::new();
    folder.file("old/gemm_kernel_trace.csv", TRACE).file("new/gemm_kernel_trace.csv", TRACE.replace("170", "130"));
    let names: Vec<String> = folder.import().runs.into_iter().map(|run| run.name).collect();
    assert_eq!(names, ["new/gemm", "old/gemm"]);
    let joined = folder.import_as(Grouping::OneRun).runs;
    assert_eq!((joined.len(), joined[0].name.as_str(), joined[0].kernel("gemm")), (1, "results", (Some(2), Some(100))));
}
