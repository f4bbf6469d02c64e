//! Streams the members of archives to scratch files.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use super::{Inputs, checked_path};
use crate::Note;

/// A .tar.gz of folders with .csv.gz files in a .zip is four layers.
const MAX_LAYERS: usize = 6;
/// Zip files that never hold profiler results.
const OTHER_ZIPS: [&str; 9] = [".xlsx", ".docx", ".pptx", ".ods", ".whl", ".jar", ".npz", ".pt", ".pth"];
/// A tar's long names and attributes are read whole, so a header must not be allowed to claim gigabytes.
const MAX_TAR_HEADER_BYTES: u64 = 1 << 20;

type Members = Vec<(String, PathBuf)>;

#[derive(Clone, Copy)]
enum Layer {
    Zip,
    Tar,
    Gzip,
    Zstd,
}

fn layer(path: &str, location: &Path) -> io::Result<Option<Layer>> {
    let mut head = Vec::new();
    File::open(location)?.take(512).read_to_end(&mut head)?;
    Ok(match head.as_slice() {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] if !OTHER_ZIPS.iter().any(|end| path.ends_with(end)) => {
            Some(Layer::Zip)
        }
        [0x1f, 0x8b, ..] => Some(Layer::Gzip),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Layer::Zstd),
        head if head.get(257..262) == Some(b"ustar") => Some(Layer::Tar),
        _ => None,
    })
}

fn without_ending<'a>(path: &'a str, endings: &[&str]) -> &'a str {
    let stem = path.rsplit_once('.').filter(|(stem, ending)| {
        endings.contains(&ending.to_ascii_lowercase().as_str()) && !stem.is_empty() && !stem.ends_with('/')
    });
    stem.map_or(path, |(stem, _)| stem)
}

impl Inputs {
    /// The members of an archive, or `None` for any other file. A damaged archive gives none: part of a run could
    /// pass for the whole.
    pub(super) fn unpack(&mut self, path: &str, location: &Path, depth: usize) -> Result<Option<Members>, String> {
        let Some(layer) = layer(path, location).map_err(|error| format!("cannot be read: {error}"))? else {
            return Ok(None);
        };
        if depth >= MAX_LAYERS {
            return Err(format!("archives are nested more than {MAX_LAYERS} deep"));
        }
        let unpacked = File::open(location).map(BufReader::new).and_then(|file| match layer {
            Layer::Zip => self.unpack_zip(path, file),
            Layer::Tar => self.unpack_tar(path, file),
            Layer::Gzip => self.decompress(path, flate2::bufread::MultiGzDecoder::new(file)),
            Layer::Zstd => self.decompress(path, zstd::Decoder::with_buffer(file)?),
        });
        unpacked.map(Some).map_err(|error| match error.kind() {
            io::ErrorKind::QuotaExceeded | io::ErrorKind::StorageFull => format!("cannot be unpacked: {error}"),
            io::ErrorKind::UnexpectedEof => "the archive is cut off".to_owned(),
            _ => format!("the archive is cut off or corrupt: {error}"),
        })
    }

    fn decompress(&mut self, path: &str, reader: impl Read) -> io::Result<Members> {
        let (location, _) = self.spool(reader)?;
        Ok(vec![(without_ending(path, &["gz", "tgz", "zst", "tzst"]).to_owned(), location)])
    }

    fn unpack_zip(&mut self, path: &str, file: BufReader<File>) -> io::Result<Members> {
        let mut archive = zip::ZipArchive::new(file)?;
        let mut members = Vec::new();
        for index in 0..archive.len() {
            let member = archive.by_index(index)?;
            if member.is_file()
                && let Some(name) = self.member_path(path, member.name())?
            {
                members.push((name, self.spool(member)?.0));
            }
        }
        Ok(members)
    }

    fn unpack_tar(&mut self, path: &str, file: BufReader<File>) -> io::Result<Members> {
        let allowance = std::cell::Cell::new(MAX_TAR_HEADER_BYTES);
        let mut archive = tar::Archive::new(Rationed { inner: file, allowance: &allowance });
        let mut members = Vec::new();
        for member in archive.entries()? {
            let member = member?;
            let (size, kind) = (member.size(), member.header().entry_type());
            allowance.set(size.saturating_add(MAX_TAR_HEADER_BYTES));
            let name = crate::read::text::name(&member.path_bytes()).into_owned();
            if kind.is_symlink() || kind.is_hard_link() {
                self.count_file().map_err(over_limit)?;
                self.plan.skipped.push(Note::new(format!("{path}/{name}"), "links in archives are not followed"));
            } else if (kind.is_file() || kind.is_gnu_sparse())
                && let Some(name) = self.member_path(path, &name)?
            {
                let (location, written) = self.spool(member)?;
                if written != size {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
                members.push((name, location));
            }
        }
        // A whole tar ends in two empty blocks, of which the reader has taken one.
        archive.into_inner().read_exact(&mut [0; 512])?;
        Ok(members)
    }

    /// A member lies in a folder named after its archive, which an archive of one folder has already.
    fn member_path(&mut self, archive: &str, member: &str) -> io::Result<Option<String>> {
        self.count_file().map_err(over_limit)?;
        let checked = match checked_path(member, self.context.limits.nesting) {
            Ok(checked) => checked,
            Err(cause) => {
                self.plan.failed.push(Note::new(format!("{archive}/{member}"), cause));
                return Ok(None);
            }
        };
        let folder = without_ending(archive, &["zip", "tar"]);
        let own_name = folder.rsplit('/').next().unwrap_or(folder);
        let inside = checked.strip_prefix(own_name).and_then(|rest| rest.strip_prefix('/')).unwrap_or(&checked);
        Ok((!checked.starts_with("__MACOSX/")).then(|| format!("{folder}/{inside}")))
    }

    fn spool(&mut self, mut reader: impl Read) -> io::Result<(PathBuf, u64)> {
        let (mut file, location) = self.context.scratch_file()?;
        let (limit, before) = (self.context.limits.unpacked_bytes, self.unpacked_bytes);
        let mut buffer = vec![0; 1 << 16];
        loop {
            self.context.progress.check()?;
            let count = reader.read(&mut buffer)?;
            if count == 0 {
                return Ok((location, self.unpacked_bytes - before));
            }
            self.unpacked_bytes += count as u64;
            if self.unpacked_bytes > limit {
                return Err(over_limit(format!(
                    "it unpacks to more than {limit} bytes, which is the limit (--max-unpacked)"
                )));
            }
            file.write_all(&buffer[..count])?;
        }
    }
}

fn over_limit(cause: String) -> io::Error {
    io::Error::new(io::ErrorKind::QuotaExceeded, cause)
}

/// Reads no more than it has been allowed.
struct Rationed<'a, R> {
    inner: R,
    allowance: &'a std::cell::Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("a member's header is too long"))?);
        Ok(count)
    }
}
