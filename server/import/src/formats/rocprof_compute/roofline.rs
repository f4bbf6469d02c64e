//! roofline.csv: the ceilings that microbenchmarks reached on each GPU.

use profboard_model::{Ceilings, RunBuilder};

use super::columns::Csv;
use crate::error::Result;
use crate::input::InputFile;
use crate::read::table::Header;

pub(super) fn recognise(file: &InputFile) -> Option<Csv> {
    Header::find(file, &["device", "HBMBw"]).map(|header| Csv { file: file.clone(), header })
}

/// Keys bandwidths `HBM`, `MALL`, `L2`, `L1` and `LDS`, and compute ceilings like `FP32`, `I8` and `MFMA_F16`.
pub(super) fn read(table: &Csv, builder: &mut RunBuilder) -> Result<()> {
    table.for_each_row(builder, |row, builder| {
        let gpu = row.integer(table.header.column("device"))?.ok_or_else(|| row.error("the device is missing"))?;
        let mut ceilings = Ceilings { gpu, ..Ceilings::default() };
        for (column, name) in table.header.columns() {
            let name = name.to_ascii_uppercase().replace("MFMA", "MFMA_");
            let (group, key) = match (name.strip_suffix("BW"), name.strip_suffix("FLOPS").or(name.strip_suffix("OPS")))
            {
                (Some(level), _) => (&mut ceilings.bandwidth, level),
                (_, Some(precision)) => (&mut ceilings.compute, precision),
                _ => continue,
            };
            // Zero stands for a precision that the GPU lacks.
            group.extend(row.float(column)?.filter(|value| *value > 0.0).map(|value| (key.to_owned(), value)));
        }
        if builder.run.ceilings.iter().all(|known| known.gpu != gpu) {
            builder.run.ceilings.push(ceilings);
        }
        Ok(())
    })
}
