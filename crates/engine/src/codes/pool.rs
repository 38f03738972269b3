//! How much of the code space has been leased and used, for admins.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use utoipa::ToSchema;

use super::lease::shape;
use crate::clock::Moment;
use crate::{Caller, Engine, Permission, Result, Time};

#[derive(Serialize, ToSchema)]
pub struct CodePool {
    /// How many codes there are.
    size: u64,
    leased: u64,
    used: u64,
    /// Those that no node has leased.
    remaining: u64,
    nodes: Vec<NodeCodes>,
}

#[derive(Serialize, ToSchema)]
struct NodeCodes {
    node: String,
    leased: u64,
    used: u64,
    /// What is left of its latest block. The rest of an earlier one is never used.
    remaining: u64,
    last_leased_at: Moment,
}

impl Engine {
    pub async fn code_pool(self: &Arc<Self>, caller: &Caller) -> Result<CodePool> {
        caller.require(Permission::Administer)?;
        self.read(|engine, sql| {
            let ((blocks, block), mut nodes) = (shape(&engine.codes), BTreeMap::<String, NodeCodes>::new());
            sql.for_each(
                "SELECT node, used, leased_at FROM code_blocks ORDER BY leased_at, used DESC",
                &[],
                |row| {
                    let (node, used, last_leased_at) =
                        (row.get::<String>(0)?, row.get::<i64>(1)? as u64, row.get::<Time>(2)?.into());
                    let before = nodes.get(&node).map_or((0, 0), |codes| (codes.leased, codes.used));
                    nodes.insert(
                        node.clone(),
                        NodeCodes {
                            node,
                            leased: before.0 + block,
                            used: before.1 + used,
                            remaining: block - used,
                            last_leased_at,
                        },
                    );
                    Ok(())
                },
            )?;
            let (size, leased, used) = (
                blocks * block,
                nodes.values().map(|node| node.leased).sum(),
                nodes.values().map(|node| node.used).sum(),
            );
            Ok(CodePool {
                size,
                leased,
                used,
                remaining: size - leased,
                nodes: nodes.into_values().collect(),
            })
        })
        .await
    }
}
