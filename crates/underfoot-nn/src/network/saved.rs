//! The saved form of a network: a list of layers, each with its values as little-endian bytes.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_bytes::ByteBuf;

use crate::weights::{floats_from_bytes, floats_to_bytes};
use crate::{Architecture, Error, Layer, Network, NodeId, Result};

#[derive(Serialize, Deserialize)]
struct SavedNode {
    name: String,
    layer: Layer,
    inputs: Vec<usize>,
    values: SavedValues,
}

#[derive(Serialize, Deserialize)]
enum SavedValues {
    Float(ByteBuf),
}

impl Serialize for Network {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_seq(self.architecture.nodes.iter().zip(&self.values).map(|(node, values)| SavedNode {
            name: node.name.clone(),
            layer: node.layer,
            inputs: node.inputs.clone(),
            values: SavedValues::Float(floats_to_bytes(values).into()),
        }))
    }
}

impl<'de> Deserialize<'de> for Network {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        restore(Vec::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

fn restore(saved: Vec<SavedNode>) -> Result<Network> {
    if saved.is_empty() {
        return Err(Error::Empty("layer"));
    }
    let mut architecture = Architecture { nodes: Vec::new() };
    let mut values = Vec::new();
    for node in saved {
        let inputs: Vec<_> = node.inputs.into_iter().map(NodeId).collect();
        architecture.push(&node.name, node.layer, &inputs)?;
        let SavedValues::Float(bytes) = node.values;
        values.push(floats_from_bytes(&bytes));
    }
    Network::new(architecture, values)
}
