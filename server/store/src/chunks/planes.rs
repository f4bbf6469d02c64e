//! A few short columns of numbers, none of them negative, as one blob.
//!
//! [`codec`](super::codec) gives zstd all planes of a column at once. In a short column they would then share one
//! Huffman table, which costs about a bit for each byte, so here every plane is a frame of its own. A blob is
//! `rows: u32`, then for each column `planes: u8`, and for each plane `length: u32` and its frame. A plane that zstd
//! cannot shorten is kept as it is.

use super::{COMPRESSOR, DECOMPRESSOR};
use crate::error::{Error, Result};

/// Keeps a damaged header from claiming all memory.
const MAX_ROWS: usize = 1 << 26;

pub(crate) fn pack<const COLUMNS: usize>(rows: impl Iterator<Item = [i64; COLUMNS]>) -> Result<Vec<u8>> {
    let rows: Vec<[i64; COLUMNS]> = rows.collect();
    let mut blob = (rows.len() as u32).to_le_bytes().to_vec();
    for column in 0..COLUMNS {
        let planes = (i64::BITS - rows.iter().fold(0, |all, row| all | row[column]).leading_zeros()).div_ceil(8);
        blob.push(planes as u8);
        for plane in 0..planes {
            let bytes: Vec<u8> = rows.iter().map(|row| (row[column] >> (8 * plane)) as u8).collect();
            let frame = COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(&bytes)).map_err(Error::damaged)?;
            // Decoding a frame takes longer than a small saving is worth.
            let shorter = if frame.len() < bytes.len() - bytes.len() / 8 { frame } else { bytes };
            blob.extend((shorter.len() as u32).to_le_bytes());
            blob.extend(shorter);
        }
    }
    Ok(blob)
}

pub(crate) fn unpack<const COLUMNS: usize>(mut blob: &[u8]) -> Result<Vec<[i64; COLUMNS]>> {
    fn length(blob: &mut &[u8]) -> Option<usize> {
        Some(u32::from_le_bytes(blob.split_off(..4)?.try_into().ok()?) as usize)
    }
    let mut read = || {
        let count = length(&mut blob).filter(|count| *count <= MAX_ROWS)?;
        let (mut rows, mut inflated) = (vec![[0; COLUMNS]; count], vec![0; count]);
        for column in 0..COLUMNS {
            for plane in 0..*blob.split_off_first().filter(|planes| **planes <= 8)? {
                let size = length(&mut blob)?;
                let mut bytes = blob.split_off(..size)?;
                if size != count {
                    let size = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress_to_buffer(bytes, &mut inflated[..]));
                    bytes = (size.ok()? == count).then_some(&inflated)?;
                }
                rows.iter_mut().zip(bytes).for_each(|(row, &byte)| row[column] |= i64::from(byte) << (8 * plane));
            }
        }
        Some(rows)
    };
    read().ok_or_else(|| Error::damaged("a part of a timeline cannot be decoded"))
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn rows_come_back_exactly_and_a_cut_blob_is_refused(
            rows in vec([0..1i64, 0..3i64, 0..i64::MAX], 0..300),
            cut in any::<prop::sample::Index>(),
        ) {
            let blob = pack(rows.iter().copied()).unwrap();
            prop_assert_eq!(unpack::<3>(&blob).unwrap(), rows);
            prop_assert!(unpack::<3>(&blob[..cut.index(blob.len())]).is_err());
        }
    }
}
