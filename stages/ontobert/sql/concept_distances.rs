//! Shows `distances`, which holds a byte per pair, as a row per pair.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{AsArray, Int32Array};
use arrow::datatypes::{DataType, Int32Type};
use datafusion::catalog::TableProvider;
use datafusion::datasource::{ViewTable, provider_as_source};
use datafusion::error::Result as SqlResult;
use datafusion::logical_expr::{ColumnarValue, LogicalPlanBuilder, Volatility, col, create_udf};

pub const NAME: &str = "concept_distances";

/// A join of the table with itself, so that a filter on either concept applies before it.
pub fn view(distances: Arc<dyn TableProvider>) -> Result<Arc<dyn TableProvider>> {
    let arguments = vec![DataType::BinaryView, DataType::Int32];
    let byte_at =
        create_udf("byte_at", arguments, DataType::Int32, Volatility::Immutable, Arc::new(byte_at));
    let scan = |name| LogicalPlanBuilder::scan(name, provider_as_source(distances.clone()), None);
    let pairs = scan("source")?.cross_join(scan("target")?.build()?)?.project([
        col("source.concept_id").alias("a"),
        col("target.concept_id").alias("b"),
        byte_at.call(vec![col("source.distances"), col("target.position")]).alias("distance"),
    ])?;
    Ok(Arc::new(ViewTable::new(pairs.build()?, None)))
}

fn byte_at(arguments: &[ColumnarValue]) -> SqlResult<ColumnarValue> {
    let arrays = ColumnarValue::values_to_arrays(arguments)?;
    let pairs = arrays[0].as_binary_view().iter().zip(arrays[1].as_primitive::<Int32Type>());
    let bytes =
        pairs.map(|(row, position)| row?.get(position? as usize).map(|&byte| i32::from(byte)));
    Ok(ColumnarValue::Array(Arc::new(bytes.collect::<Int32Array>())))
}
