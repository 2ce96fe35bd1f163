//! The tables of one model as an SQL schema. A table is opened when a query names it.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use async_trait::async_trait;
use datafusion::catalog::{MemorySchemaProvider, SchemaProvider, TableProvider};
use datafusion::datasource::file_format::parquet::{ParquetFormat, transform_schema_to_view};
use datafusion::datasource::listing::{
    ListingOptions, ListingTable, ListingTableConfig, ListingTableUrl,
};
use datafusion::datasource::{ViewTable, provider_as_source};
use datafusion::error::{DataFusionError, Result as SqlResult};
use datafusion::logical_expr::LogicalPlanBuilder;
use ontobert_runtime::recipe::DEFAULT_MODEL;
use ontobert_runtime::{Run, Step};
use ontobert_schemas::{Distances, TABLES, TableInfo, TableRow};
use url::Url;

use super::concept_distances;

pub struct ModelTables {
    run: Run,
    model: String,
    /// The views and tables that the user creates.
    created: MemorySchemaProvider,
}

impl ModelTables {
    pub fn new(run: &Run, model: &str) -> Self {
        Self { run: run.clone(), model: model.to_owned(), created: MemorySchemaProvider::new() }
    }

    /// A table with a `model` column gathers the rows of all models, under its plain name.
    fn models(&self, table: &TableInfo) -> Vec<String> {
        let gathers = (table.columns)().iter().any(|column| column.name == "model");
        if gathers && self.model == DEFAULT_MODEL {
            self.run.models()
        } else {
            vec![self.model.clone()]
        }
    }

    fn folders(&self, table: &TableInfo) -> Result<Vec<std::path::PathBuf>> {
        let mut folders = Vec::new();
        for model in self.models(table) {
            let parts = self.run.parts(&model, table)?;
            // Each task and trial has a folder of its own.
            for folder in BTreeSet::from_iter(parts.iter().filter_map(|part| part.path.parent())) {
                folders.push(folder.canonicalize()?);
            }
        }
        folders.sort();
        folders.dedup();
        Ok(folders)
    }

    fn open(&self, table: &TableInfo) -> Result<Arc<dyn TableProvider>> {
        let mut urls = Vec::new();
        for folder in self.folders(table)? {
            // As a URL, `*` and `[` in a folder's name are no pattern.
            let url = Url::from_directory_path(&folder)
                .map_err(|()| anyhow!("{folder:?} is relative"))?;
            urls.push(ListingTableUrl::try_new(url, None)?);
        }
        let (name, stage) = (table.name, Step::writing(table).stage());
        ensure!(!urls.is_empty(), "this run has no table {name} yet. Run `make {stage}`.");
        for model in self.models(table).iter().filter(|model| self.run.is_outdated(model, table)) {
            eprintln!(
                "warning: {name} of {model} is older than its inputs. `make {stage}` renews it."
            );
        }
        let config = ListingTableConfig::new_with_multi_paths(urls)
            .with_listing_options(ListingOptions::new(Arc::new(ParquetFormat::new())))
            .with_schema(Arc::new(transform_schema_to_view(&table.schema())));
        let files = provider_as_source(Arc::new(ListingTable::try_new(config)?));
        // Behind a view, INSERT cannot add files to it.
        Ok(Arc::new(ViewTable::new(LogicalPlanBuilder::scan(name, files, None)?.build()?, None)))
    }
}

impl fmt::Debug for ModelTables {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the tables of {}", self.model)
    }
}

#[async_trait]
impl SchemaProvider for ModelTables {
    fn table_names(&self) -> Vec<String> {
        let made = TABLES.iter().filter(|table| self.folders(table).is_ok_and(|f| !f.is_empty()));
        let mut names: Vec<_> = made.map(|table| table.name.to_owned()).collect();
        if names.iter().any(|name| name == Distances::TABLE.name) {
            names.push(concept_distances::NAME.to_owned());
        }
        [names, self.created.table_names()].concat()
    }

    async fn table(&self, name: &str) -> SqlResult<Option<Arc<dyn TableProvider>>> {
        let table = match TABLES.iter().find(|table| table.name == name) {
            Some(table) => self.open(table),
            None if name == concept_distances::NAME => {
                self.open(&Distances::TABLE).and_then(concept_distances::view)
            }
            None => return self.created.table(name).await,
        };
        table.map(Some).map_err(|error| DataFusionError::Plan(format!("{error:#}")))
    }

    fn register_table(
        &self,
        name: String,
        table: Arc<dyn TableProvider>,
    ) -> SqlResult<Option<Arc<dyn TableProvider>>> {
        self.created.register_table(name, table)
    }

    fn deregister_table(&self, name: &str) -> SqlResult<Option<Arc<dyn TableProvider>>> {
        self.created.deregister_table(name)
    }

    fn table_exist(&self, name: &str) -> bool {
        self.table_names().iter().any(|known| known == name)
    }
}
