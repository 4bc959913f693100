//! A whole classifier as an ONNX graph.

use underfoot_dense::{Standardizer, Table};
use underfoot_lapsvm::{Kernel, LapSvm};
use underfoot_nn::onnx::{Attribute, Graph, Value};

use crate::saved::{Embedding, Head, UnknownTest};
use crate::taps::Columns;
use crate::{Classifier, Crop};

const ALONG_ROWS: [(&str, Attribute<'static>); 1] = [("axis", Attribute::Int(1))];
const FLOAT: i64 = 1;

impl Classifier {
    /// The bytes of an ONNX file (operator set 17) that holds the normalisation, the network, the head and the
    /// calibration.
    ///
    /// Its input `image` is `[batch, 3, side, side]`: red, green and blue from 0 to 1, framed and resized as
    /// [`preparation`](Self::preparation) says. Its outputs are `probabilities`, `[batch, classes]`, and `familiar`,
    /// `[batch, 1]`, which is 0 where the state is unknown and 1 elsewhere. The metadata names `class.0`, `class.1`
    /// and so on, and the `framing`.
    ///
    /// A quantised network is written with its rounded weights but exact activations, so its answers differ a little.
    pub fn to_onnx(&self) -> Vec<u8> {
        let (model, mut graph) = (&self.model, Graph::new());
        let side = model.preparation.side();
        let image = graph.input("image", &[3, side, side]);
        let centred = with_constant(&mut graph, "Sub", &image, &[3, 1, 1], &model.preparation.mean());
        let input = with_constant(&mut graph, "Div", &centred, &[3, 1, 1], &model.preparation.deviation());
        let output = graph.network(&model.network, &input);

        let mut familiar = familiar(&mut graph, &input, &output, &model.unknown);
        let scores = match &model.head {
            Head::Logits(columns) => gather(&mut graph, &output, columns),
            Head::Texture(head) => {
                let (embedded, mut answer) = (embed(&mut graph, &output, &head.embedding), None);
                for (svm, offsets, least_score) in head.svms() {
                    let mut scores = score(&mut graph, &embedded, svm);
                    if !offsets.is_empty() {
                        scores = with_constant(&mut graph, "Add", &scores, &[offsets.len()], offsets);
                    }
                    if let Some(least) = least_score {
                        let best = reduce_rows(&mut graph, "ReduceMax", &scores);
                        familiar = and(&mut graph, &familiar, &best, "GreaterOrEqual", least);
                    }
                    answer = Some(scores);
                }
                answer.expect("a head has an SVM")
            }
        };
        let scores = with_constant(&mut graph, "Div", &scores, &[], &[model.temperature.value()]);
        let probabilities = graph.op_with("Softmax", &[&scores], &ALONG_ROWS);
        graph.output("probabilities", &probabilities, &[model.classes.len()]);
        let familiar = graph.op_with("Cast", &[&familiar], &[("to", Attribute::Int(FLOAT))]);
        graph.output("familiar", &familiar, &[1]);

        for (class, name) in model.classes.names().iter().enumerate() {
            graph.metadata(&format!("class.{class}"), name);
        }
        let crop = match model.preparation.crop() {
            Crop::CentreSquare => "centre square".to_owned(),
            Crop::Region(region) => region.bounds().map(|bound| bound.to_string()).join(","),
        };
        graph.metadata("framing", &crop);
        graph.into_bytes()
    }
}

fn with_constant(graph: &mut Graph, operator: &str, value: &Value, shape: &[usize], constant: &[f32]) -> Value {
    let constant = graph.constant(shape, constant);
    graph.op(operator, &[value, &constant])
}

fn gather(graph: &mut Graph, output: &Value, columns: &Columns) -> Value {
    let indices = graph.integers(&columns.0.iter().map(|&column| column as i64).collect::<Vec<_>>());
    graph.op_with("Gather", &[output, &indices], &ALONG_ROWS)
}

fn scale(graph: &mut Graph, rows: &Value, standardizer: &Standardizer) -> Value {
    let centred = with_constant(graph, "Sub", rows, &[standardizer.width()], standardizer.means());
    with_constant(graph, "Mul", &centred, &[standardizer.width()], standardizer.scales())
}

fn reduce_rows(graph: &mut Graph, operator: &str, rows: &Value) -> Value {
    graph.op_with(operator, &[rows], &[("axes", Attribute::Ints(&[1]))])
}

fn times(graph: &mut Graph, rows: &Value, matrix: &Table) -> Value {
    with_constant(graph, "MatMul", rows, &[matrix.height(), matrix.width()], matrix)
}

/// The product with the transpose of `matrix`, whose rows have `width` values.
fn dot_each(graph: &mut Graph, rows: &Value, matrix: &[f32], width: usize) -> Value {
    let matrix = graph.constant(&[matrix.len() / width, width], matrix);
    graph.op_with("Gemm", &[rows, &matrix], &[("transB", Attribute::Int(1))])
}

fn squared_distances(graph: &mut Graph, rows: &Value, others: &Table) -> Value {
    let doubled: Vec<f32> = others.iter().map(|value| -2.0 * value).collect();
    let lengths: Vec<f32> = others.rows().map(|row| row.iter().map(|value| value * value).sum()).collect();
    let products = dot_each(graph, rows, &doubled, others.width());
    let own = reduce_rows(graph, "ReduceSumSquare", rows);
    let partial = with_constant(graph, "Add", &products, &[lengths.len()], &lengths);
    graph.op("Add", &[&partial, &own])
}

fn embed(graph: &mut Graph, output: &Value, embedding: &Embedding) -> Value {
    let features = gather(graph, output, &embedding.columns);
    let features = scale(graph, &features, &embedding.standardizer);
    let projected = times(graph, &features, embedding.projection.matrix());
    let length = reduce_rows(graph, "ReduceL2", &projected);
    let length = with_constant(graph, "Max", &length, &[], &[embedding.least_length]);
    graph.op("Div", &[&projected, &length])
}

/// Each class's worst output in any of its contests.
fn score(graph: &mut Graph, embedded: &Value, svm: &LapSvm<usize>) -> Value {
    let Kernel::Rbf { gamma } = *svm.kernel() else { unreachable!("a model's kernel is checked to be the RBF") };
    let distances = squared_distances(graph, embedded, svm.landmarks());
    let exponents = with_constant(graph, "Mul", &distances, &[], &[-gamma as f32]);
    let kernel = graph.op("Exp", &[&exponents]);
    let sums = times(graph, &kernel, &svm.coefficients());
    let outputs = with_constant(graph, "Add", &sums, &[svm.contests().len()], svm.bias());
    let opposite = graph.op("Neg", &[&outputs]);
    let both_sides = graph.op_with("Concat", &[&outputs, &opposite], &ALONG_ROWS);
    let sides = || svm.contests().iter().map(|c| Some(c.positive)).chain(svm.contests().iter().map(|c| c.negative));
    let worst = |&class: &usize| {
        let own = sides().enumerate().filter(|&(_, side)| side == Some(class)).map(|(column, _)| column);
        let own = gather(graph, &both_sides, &Columns(own.collect()));
        reduce_rows(graph, "ReduceMin", &own)
    };
    let scores: Vec<Value> = svm.classes().iter().map(worst).collect();
    graph.op_with("Concat", &scores.iter().collect::<Vec<_>>(), &ALONG_ROWS)
}

/// Brightness and contrast, as `input::exposure` has them.
fn exposure(graph: &mut Graph, input: &Value) -> [Value; 2] {
    let means = graph.op("GlobalAveragePool", &[input]);
    let centred = graph.op("Sub", &[input, &means]);
    let squares = graph.op("Mul", &[&centred, &centred]);
    let variances = graph.op("GlobalAveragePool", &[&squares]);
    [means, graph.op("Sqrt", &[&variances])].map(|colours| {
        let colours = graph.op("Flatten", &[&colours]);
        dot_each(graph, &colours, &[1.0; 3], 3)
    })
}

fn familiar(graph: &mut Graph, input: &Value, output: &Value, test: &UnknownTest) -> Value {
    let (means, deviations) = (gather(graph, output, &test.means), gather(graph, output, &test.deviations));
    let deviations = with_constant(graph, "Add", &deviations, &[], &[test.least_deviation]);
    let logarithms = graph.op("Log", &[&deviations]);
    let description = graph.op_with("Concat", &[&means, &logarithms], &ALONG_ROWS);
    let description = scale(graph, &description, &test.standardizer);
    let distances = squared_distances(graph, &description, &test.novelty.prototypes);
    let nearest = reduce_rows(graph, "ReduceMin", &distances);
    let mut familiar = with_constant(graph, "LessOrEqual", &nearest, &[], &[test.novelty.limit]);
    for (exposure, floor) in exposure(graph, input).into_iter().zip(test.least_exposure) {
        familiar = and(graph, &familiar, &exposure, "GreaterOrEqual", floor);
    }
    if let Some(mixed) = &test.mixed {
        let deviations = gather(graph, output, &mixed.deviations);
        let variance = reduce_rows(graph, "ReduceSumSquare", &deviations);
        familiar = and(graph, &familiar, &variance, "LessOrEqual", mixed.limit);
    }
    familiar
}

/// Whether `condition` holds, and `value` compares with `limit` as well.
fn and(graph: &mut Graph, condition: &Value, value: &Value, comparison: &str, limit: f32) -> Value {
    let holds = with_constant(graph, comparison, value, &[], &[limit]);
    graph.op("And", &[condition, &holds])
}
