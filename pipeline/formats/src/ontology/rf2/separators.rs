//! Finds tabs and line ends. They lie too close together for a search per field to pay.

/// Lists 0, the place after each tab, CR and LF, and the place that one more at the end would give.
/// `text` is shorter than 4 GiB.
pub fn field_starts(text: &[u8]) -> Vec<u32> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") {
        // SAFETY: the processor has both, and AVX2 implies POPCNT.
        return unsafe { starts_with_bit_instructions(text) };
    }
    starts(text)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,popcnt")]
fn starts_with_bit_instructions(text: &[u8]) -> Vec<u32> {
    starts(text)
}

#[inline(always)]
fn starts(text: &[u8]) -> Vec<u32> {
    let (blocks, rest) = text.as_chunks();
    let mut last = [b' '; 64];
    last[..rest.len()].copy_from_slice(rest);
    last[rest.len()] = b'\n';

    let mut starts = Vec::with_capacity(text.len() / 8);
    starts.push(0);
    for (block, first) in blocks.iter().chain([&last]).zip((1..).step_by(64)) {
        let mut bits = separators(block);
        let count = starts.len() + bits.count_ones() as usize;
        // Eight at a time, too many if need be: a loop per bit would end where nobody can foresee.
        while starts.len() < count {
            starts.extend_from_slice(&std::array::from_fn::<_, 8, _>(|_| {
                let place = first + bits.trailing_zeros();
                bits &= bits.wrapping_sub(1);
                place
            }));
        }
        starts.truncate(count);
    }
    starts
}

/// A bit for each byte that is a tab, CR or LF.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn separators(block: &[u8; 64]) -> u64 {
    use std::arch::x86_64::*;
    block.as_chunks::<16>().0.iter().rfold(0, |bits, sixteen| {
        // SAFETY: SSE2 is part of x86-64, and the load, which may be unaligned, reads `sixteen`.
        let more = unsafe {
            let bytes = _mm_loadu_si128(sixteen.as_ptr().cast());
            let [tab, cr, lf] =
                b"\t\r\n".map(|byte| _mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte as i8)));
            _mm_movemask_epi8(_mm_or_si128(tab, _mm_or_si128(cr, lf)))
        };
        bits << 16 | more as u64
    })
}

#[cfg(not(target_arch = "x86_64"))]
fn separators(block: &[u8; 64]) -> u64 {
    block.iter().rfold(0, |bits, byte| bits << 1 | u64::from(b"\t\r\n".contains(byte)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separators_are_found_at_any_place_and_in_any_number() {
        for length in 0..200 {
            for filler in [0, b'\t', 11, b'a', 0x89, 0x8d] {
                let byte = |at: usize| *b"\t\r\n".get((at + length) % 23).unwrap_or(&filler);
                let text = Vec::from_iter((0..length).map(byte));
                let mut expected = vec![0];
                for field in text.split(|byte| b"\t\r\n".contains(byte)) {
                    expected.push(expected.last().unwrap() + field.len() as u32 + 1);
                }
                assert_eq!([&field_starts(&text), &starts(&text)], [&expected; 2]);
            }
        }
    }
}
