//! Launch shapes and copy sizes, which hipprof keeps only as text.

use profboard_model::Shape;

/// The text after `name=` in a call such as `hipMemcpy(dst=0x10, src=0x20, sizeBytes=64, kind=1)`.
fn argument<'a>(call: &'a str, name: &str) -> Option<&'a str> {
    call.match_indices(name).find_map(|(at, _)| {
        let is_whole_name = !call[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
        call[at + name.len()..].strip_prefix('=').filter(|_| is_whole_name)
    })
}

fn number(call: &str, name: &str) -> Option<u64> {
    argument(call, name)?.split([',', ')', '}']).next()?.trim().parse().ok()
}

/// From `name={z=1, y=64, x=2}`, or from `nameX=2, nameY=64, nameZ=1`.
fn sizes(call: &str, name: &str) -> Option<[u64; 3]> {
    if let Some(rest) = argument(call, name) {
        let fields = rest.strip_prefix('{')?.split('}').next()?;
        return Some([number(fields, "x")?, number(fields, "y")?, number(fields, "z")?]);
    }
    let axis = |letter: char| number(call, &format!("{name}{letter}"));
    Some([axis('X')?, axis('Y')?, axis('Z')?])
}

fn of_blocks(blocks: [u64; 3], threads: [u64; 3]) -> Option<Shape> {
    Some(Shape::of_blocks(Some(blocks), Some(threads))).filter(|shape| shape.grid.is_some())
}

/// `(1,64,2),(1,16,16)` is blocks and then threads per block, each in z, y, x order.
fn of_tuples(text: &str) -> Option<Shape> {
    let tuple = |text: &str| {
        let sizes: Option<Vec<u64>> = text.split([',', ';']).map(|size| size.trim().parse().ok()).collect();
        let [z, y, x] = sizes?.try_into().ok()?;
        Some([x, y, z])
    };
    let (blocks, rest) = text.trim().strip_prefix('(')?.split_once(')')?;
    of_blocks(tuple(blocks)?, tuple(rest.split_once('(')?.1.strip_suffix(')')?)?)
}

/// The shape in a launch call's arguments or in a `Pars` cell.
pub(super) fn shape(text: &str) -> Option<Shape> {
    if !text.contains('=') {
        return of_tuples(text);
    }
    if let Some(grid) = sizes(text, "globalWorkSize") {
        return Some(Shape { grid: Some(grid), workgroup: sizes(text, "localWorkSize") });
    }
    let blocks = sizes(text, "numBlocks").or_else(|| sizes(text, "gridDim"))?;
    // hipLaunchCooperativeKernel calls all three sizes blockDimX.
    of_blocks(blocks, ["dimBlocks", "blockDim", "blockDimX"].iter().find_map(|name| sizes(text, name))?)
}

pub(super) fn bytes(call: &str) -> Option<i64> {
    number(call, "sizeBytes")?.try_into().ok()
}

pub(super) fn function(call: &str) -> Option<&str> {
    let is_identifier = |name: &&str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    call.split_once('(').map(|(name, _)| name).filter(is_identifier)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_launch_gives_work_items_in_xyz_order() {
        for text in [
            "(1,64,2),(1,8,16) ",
            "hipLaunchKernel(f=0x1, numBlocks={z=1, y=64, x=2}, dimBlocks={z=1, y=8, x=16}, args=0x2)",
            "hipModuleLaunchKernel(gridDimX=2, gridDimY=64, gridDimZ=1, blockDimX=16, blockDimY=8, blockDimZ=1)",
            "hipLaunchCooperativeKernel(gridDim={z=1, y=64, x=2}, blockDimX={z=1, y=8, x=16})",
            "f(globalWorkSizeX=32, globalWorkSizeY=512, globalWorkSizeZ=1, localWorkSizeX=16, localWorkSizeY=8, localWorkSizeZ=1)",
        ] {
            assert_eq!(shape(text), Some(Shape { grid: Some([32, 512, 1]), workgroup: Some([16, 8, 1]) }), "{text}");
        }
        for text in ["", " ", "(1,2),(3,4)", "hipFree(ptr=0x1)", "(1,1,18446744073709551615),(1,1,2)"] {
            assert_eq!(shape(text), None, "{text}");
        }
    }
}
