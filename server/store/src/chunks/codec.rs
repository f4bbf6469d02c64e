//! One column of numbers as one blob.
//!
//! Each known value becomes a small unsigned code: its offset from the minimum, or its zigzagged difference from the
//! value before, whichever is shorter. The codes' bytes are transposed, lowest bytes first, so that zstd finds long
//! runs. A blob is `flags: u8, width: u8, rows: u32, base: i64`, then zstd frames that hold a bitmap of the known rows
//! (if any is unknown) and `width` planes of bytes.

use super::{COMPRESSOR, DECOMPRESSOR};
use crate::error::{Error, Result};

const DELTAS: u8 = 1;
const HAS_UNKNOWNS: u8 = 2;
/// The values are the bits of floating-point numbers.
const FLOAT_BITS: u8 = 4;
const HEADER_BYTES: usize = 14;
/// Far above any batch. It keeps a damaged header from claiming all memory.
const MAX_ROWS: usize = 1 << 26;
/// From this length on, a plane gets a frame and so a Huffman table of its own.
const OWN_FRAME_BYTES: usize = 1024;
/// Which of the two codes is shorter is judged from about this many values.
const SAMPLED_VALUES: usize = 256;

fn zigzag(difference: i64) -> u64 {
    ((difference << 1) ^ (difference >> 63)) as u64
}

fn unzigzag(code: u64) -> i64 {
    (code >> 1) as i64 ^ -((code & 1) as i64)
}

/// `None` where no value is known.
pub(crate) fn encode(values: impl ExactSizeIterator<Item = Option<i64>> + Clone) -> Option<Vec<u8>> {
    let rows = values.len();
    let mut known = Vec::with_capacity(rows);
    known.extend(values.clone().flatten());
    match known.len() {
        0 => None,
        count if count == rows => Some(encode_integers(&known)),
        _ => {
            let mut bitmap = vec![0; rows.div_ceil(8)];
            values.enumerate().for_each(|(row, value)| bitmap[row / 8] |= u8::from(value.is_some()) << (row % 8));
            Some(pack(&known, rows, HAS_UNKNOWNS, bitmap))
        }
    }
}

pub(crate) fn encode_integers(values: &[i64]) -> Vec<u8> {
    pack(values, values.len(), 0, Vec::new())
}

/// Most counters count, and whole numbers code far shorter than their floating-point bits.
pub(crate) fn encode_floats(values: &[f64]) -> Vec<u8> {
    let are_whole = values.iter().all(|&value| (value as i64 as f64).to_bits() == value.to_bits());
    let integer = |&value: &f64| if are_whole { value as i64 } else { value.to_bits() as i64 };
    let integers: Vec<i64> = values.iter().map(integer).collect();
    pack(&integers, values.len(), if are_whole { 0 } else { FLOAT_BITS }, Vec::new())
}

fn pack(values: &[i64], rows: usize, flags: u8, mut payload: Vec<u8>) -> Vec<u8> {
    let first = values.first().copied().unwrap_or(0);
    let minimum = values.iter().copied().min().unwrap_or(0);
    let offset = |value: &i64| value.wrapping_sub(minimum) as u64;
    let delta = |pair: &[i64]| zigzag(pair[1].wrapping_sub(pair[0]));
    let bits = |code: u64| u64::from(u64::BITS - code.leading_zeros());
    // An odd step does not fall in with the periods that programs tend to have.
    let sample = values.windows(2).step_by((values.len() / SAMPLED_VALUES) | 1);
    let use_deltas = sample.clone().map(delta).map(bits).sum::<u64>() < sample.map(|pair| bits(offset(&pair[1]))).sum();
    let (flags, base, codes): (u8, i64, Vec<u64>) = match use_deltas {
        true => (flags | DELTAS, first, [0].into_iter().chain(values.windows(2).map(delta)).collect()),
        false => (flags, minimum, values.iter().map(offset).collect()),
    };

    let width = bits(codes.iter().fold(0, |all, code| all | code)).div_ceil(8) as u8;
    let mut blob = [&[flags, width][..], &(rows as u32).to_le_bytes(), &base.to_le_bytes()].concat();
    let mut add_frame = |payload: &mut Vec<u8>| {
        let frame = COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(payload));
        blob.extend(frame.expect("compressing in memory cannot fail"));
        payload.clear();
    };
    for plane in 0..width {
        if payload.len() >= OWN_FRAME_BYTES {
            add_frame(&mut payload);
        }
        payload.extend(codes.iter().map(|code| (code >> (8 * plane)) as u8));
    }
    add_frame(&mut payload);
    blob
}

/// A blob that has been decompressed, and checked.
struct Inflated {
    flags: u8,
    base: i64,
    rows: usize,
    known_rows: usize,
    bitmap_bytes: usize,
    payload: Vec<u8>,
}

impl Inflated {
    fn of(blob: &[u8]) -> Option<Self> {
        let (header, frame) = blob.split_first_chunk::<HEADER_BYTES>()?;
        let [flags, width, r0, r1, r2, r3, base @ ..] = *header;
        let (rows, width) = (u32::from_le_bytes([r0, r1, r2, r3]) as usize, usize::from(width));
        if rows > MAX_ROWS || width > 8 {
            return None;
        }
        let bitmap_bytes = if flags & HAS_UNKNOWNS == 0 { 0 } else { rows.div_ceil(8) };
        let payload = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(frame, bitmap_bytes + rows * width)).ok()?;
        let (bitmap, planes) = payload.split_at_checked(bitmap_bytes)?;
        let known_rows =
            if bitmap.is_empty() { rows } else { bitmap.iter().map(|byte| byte.count_ones() as usize).sum() };
        let base = i64::from_le_bytes(base);
        (planes.len() == known_rows * width).then_some(Self { flags, base, rows, known_rows, bitmap_bytes, payload })
    }

    /// Appends the values of the known rows.
    fn add_to<T: Clone>(&self, values: &mut Vec<T>, convert: impl Fn(i64) -> T) {
        let (planes, rows) = (&self.payload[self.bitmap_bytes..], self.known_rows);
        if planes.is_empty() {
            return values.resize(values.len() + rows, convert(self.base));
        }
        // The lowest four planes are joined as they are used. Few columns have more.
        let (mut planes, zeros) = (planes.chunks_exact(rows), vec![0; rows]);
        let [a, b, c, d] = [(); 4].map(|()| planes.next().unwrap_or(&zeros));
        let lowest = (a.iter().zip(b).zip(c).zip(d)).map(|(((&a, &b), &c), &d)| u32::from_le_bytes([a, b, c, d]));
        let (base, has_deltas) = (self.base, self.flags & DELTAS != 0);
        match (planes.len(), has_deltas) {
            (0, false) => values.extend(lowest.map(|code| convert(base.wrapping_add(code.into())))),
            (0, true) => {
                // Apart from the running sum, the processor does this for many rows at once.
                let steps: Vec<i32> = lowest.map(|code| (code >> 1) as i32 ^ -((code & 1) as i32)).collect();
                values.extend(running_sums(base, steps.into_iter().map(i64::from)).map(convert));
            }
            _ => {
                let mut codes: Vec<u64> = lowest.map(u64::from).collect();
                for (plane, bytes) in (4..).zip(planes) {
                    codes.iter_mut().zip(bytes).for_each(|(code, &byte)| *code |= u64::from(byte) << (8 * plane));
                }
                match has_deltas {
                    true => values.extend(running_sums(base, codes.into_iter().map(unzigzag)).map(convert)),
                    false => values.extend(codes.into_iter().map(|code| convert(base.wrapping_add_unsigned(code)))),
                }
            }
        }
    }
}

fn running_sums(mut sum: i64, steps: impl Iterator<Item = i64>) -> impl Iterator<Item = i64> {
    steps.map(move |step| {
        sum = sum.wrapping_add(step);
        sum
    })
}

fn undecodable() -> Error {
    Error::damaged("a column of numbers cannot be decoded")
}

/// Appends the values of a blob from [`encode_floats`].
pub(crate) fn add_floats(blob: &[u8], floats: &mut Vec<f64>) -> Result<()> {
    let inflated = Inflated::of(blob).ok_or_else(undecodable)?;
    match inflated.flags & FLOAT_BITS {
        0 => inflated.add_to(floats, |value| value as f64),
        _ => inflated.add_to(floats, |bits| f64::from_bits(bits as u64)),
    }
    Ok(())
}

/// A decoded column of integers.
#[derive(Default)]
pub(crate) struct Column {
    /// One for each row; 0 where the row is unknown.
    values: Vec<i64>,
    /// Empty where every row is known.
    bitmap: Vec<u8>,
}

fn is_set(bitmap: &[u8], row: usize) -> bool {
    bitmap.get(row / 8).is_some_and(|byte| byte & (1 << (row % 8)) != 0)
}

impl Column {
    pub fn decode(blob: &[u8]) -> Result<Self> {
        let (inflated, mut values) = (Inflated::of(blob).ok_or_else(undecodable)?, Vec::new());
        inflated.add_to(&mut values, |value| value);
        let bitmap = inflated.payload[..inflated.bitmap_bytes].to_vec();
        if !bitmap.is_empty() {
            let mut known = values.into_iter();
            let all = (0..inflated.rows).map(|row| if is_set(&bitmap, row) { known.next() } else { Some(0) });
            values = all.collect::<Option<_>>().ok_or_else(undecodable)?;
        }
        Ok(Self { values, bitmap })
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<i64> {
        self.values.get(row).copied().filter(|_| self.bitmap.is_empty() || is_set(&self.bitmap, row))
    }

    /// For a column without unknowns.
    pub fn integers(&self) -> &[i64] {
        &self.values
    }
}

/// Several short columns of equal length as one blob: for each, its length in four bytes and its own blob.
pub(crate) fn encode_rows<const COLUMNS: usize>(rows: impl Iterator<Item = [i64; COLUMNS]>) -> Vec<u8> {
    let rows = Vec::from_iter(rows);
    let mut blob = Vec::new();
    for column in (0..COLUMNS).filter(|_| !rows.is_empty()) {
        let encoded = encode_integers(&Vec::from_iter(rows.iter().map(|row| row[column])));
        blob.extend((encoded.len() as u32).to_le_bytes());
        blob.extend(encoded);
    }
    blob
}

pub(crate) fn decode_rows<const COLUMNS: usize>(mut blob: &[u8]) -> Result<Vec<[i64; COLUMNS]>> {
    let mut rows = Vec::new();
    for column in 0..if blob.is_empty() { 0 } else { COLUMNS } {
        let (length, rest) = blob.split_first_chunk().ok_or_else(undecodable)?;
        let (own, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or_else(undecodable)?;
        let values = Column::decode(own)?.values;
        rows.resize(values.len(), [0; COLUMNS]);
        rows.iter_mut().zip(values).for_each(|(row, value)| row[column] = value);
        blob = rest;
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn integer() -> impl Strategy<Value = i64> {
        prop_oneof![any::<i64>(), -3i64..3, Just(i64::MIN), Just(i64::MAX)]
    }

    fn integers() -> impl Strategy<Value = Vec<Option<i64>>> {
        let of_any_width = (0..40_u32).prop_flat_map(|bits| vec(-1_i64 << bits >> 1..1 << bits, 0..200));
        let rising = (any::<i64>(), prop_oneof![vec(0i64..5000, 0..200), of_any_width]).prop_map(|(start, steps)| {
            let times = steps.into_iter().scan(start, |time, step| {
                *time = time.wrapping_add(step);
                Some(Some(*time))
            });
            times.collect()
        });
        prop_oneof![vec(proptest::option::of(integer()), 0..200), vec(Just(Some(7)), 0..20), rising]
    }

    fn floats() -> impl Strategy<Value = Vec<f64>> {
        let whole = prop_oneof![9 => integer().prop_map(|value| value as f64), 1 => Just(-0.0)];
        prop_oneof![vec(any::<u64>().prop_map(f64::from_bits), 0..50), vec(whole, 0..8)]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn integers_come_back_exactly(values in integers()) {
            let column = encode(values.iter().copied()).map(|blob| Column::decode(&blob).unwrap()).unwrap_or_default();
            prop_assert_eq!((0..values.len()).map(|row| column.get(row)).collect::<Vec<_>>(), values);
        }

        #[test]
        fn floats_come_back_bit_for_bit(values in floats()) {
            let mut decoded = Vec::new();
            add_floats(&encode_floats(&values), &mut decoded).unwrap();
            prop_assert!(decoded.into_iter().map(f64::to_bits).eq(values.into_iter().map(f64::to_bits)));
        }

        #[test]
        fn rows_come_back_exactly(rows in vec([integer(), integer()], 0..50)) {
            prop_assert_eq!(decode_rows(&encode_rows(rows.iter().copied())).unwrap(), rows);
        }

        #[test]
        fn a_cut_blob_is_refused(values in vec(any::<i64>(), 2..50), cut in any::<prop::sample::Index>()) {
            let blob = encode_integers(&values);
            prop_assert!(Column::decode(&blob[..cut.index(blob.len())]).is_err());
        }
    }

    #[test]
    fn a_column_of_several_frames_comes_back() {
        let values = (0..10_000_i32).map(i64::from).map(|row| (row % 7 > 0).then_some(row * row * 7919 % 1_000_003));
        let column = Column::decode(&encode(values.clone()).unwrap()).unwrap();
        assert!((0..10_000).map(|row| column.get(row)).eq(values));
    }

    #[test]
    fn steady_timestamps_take_under_two_bytes_each() {
        let times: Vec<i64> = (0..10_000).map(|row| 1_700_000_000_000_000_000 + row * 5000 + row * row % 97).collect();
        assert!(encode_integers(&times).len() < 2 * times.len());
    }
}
