//! Counter names from a header that was put in one case, or into words. The case says whether a counter adds up.

const DERIVED: &str = "ALUStalledByLDS FetchSize FlatLDSInsts FlatVMemInsts GDSInsts GPUBusy L2CacheHit \
    LDSBankConflict LDSInsts MeanOccupancyPerActiveCU MeanOccupancyPerCU MemUnitBusy MemUnitStalled MemWrites32B \
    MfmaUtil OccupancyPercent SALUBusy SALUInsts SFetchInsts VALUBusy VALUInsts VALUUtilization VFetchInsts \
    VWriteInsts Wavefronts WriteSize WriteUnitStalled";

pub(super) fn with_case_restored(name: &str) -> String {
    if let Some(derived) = DERIVED.split(' ').find(|derived| derived.eq_ignore_ascii_case(&name.replace(' ', ""))) {
        return derived.to_owned();
    }
    let upper = name.to_ascii_uppercase().replace(' ', "_");
    match upper.rsplit_once('_') {
        Some((stem, end @ ("SUM" | "AVR" | "MIN" | "MAX"))) => format!("{stem}_{}", end.to_ascii_lowercase()),
        Some(_) => upper,
        // Not a raw counter, so in lower case it is averaged and never summed.
        None => name.to_ascii_lowercase(),
    }
}
