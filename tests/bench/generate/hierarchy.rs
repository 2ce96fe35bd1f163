//! An IS-A graph shaped like SNOMED CT's: a few large branches, many leaves, some concepts with
//! hundreds of children, and further parents that lie near the first.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::{CONCEPTS, Random, Seed};

pub struct Branch {
    pub id: u64,
    pub tag: &'static str,
    /// Its size in the whole release.
    concepts: usize,
    /// Whether the default roots cover it.
    pub linkable: bool,
}

const fn branch(id: u64, tag: &'static str, concepts: usize, linkable: bool) -> Branch {
    Branch { id, tag, concepts, linkable }
}

static ROOT: Branch = branch(138875005, "SNOMED RT+CTV3", 1, false);
static BRANCHES: [Branch; 9] = [
    branch(404684003, "finding", 120_000, true),
    branch(71388002, "procedure", 59_000, true),
    branch(123037004, "body structure", 42_000, false),
    branch(410607006, "organism", 34_000, false),
    branch(105590001, "substance", 28_000, false),
    branch(373873005, "product", 25_000, false),
    branch(260787004, "physical object", 14_000, false),
    branch(363787002, "observable entity", 11_000, false),
    branch(362981000, "qualifier value", 37_000, false),
];

/// Becoming a sibling rather than a child makes large families larger, and the graph shallower.
const SIBLING_CHANCE: f64 = 0.4;
/// The chance of a second parent, then of a third, and so on: 1.6 parents in all.
const FURTHER_PARENT_CHANCE: f64 = 0.41;
const FAR_PARENT_CHANCE: f64 = 0.1;

pub struct Node {
    pub branch: &'static Branch,
    /// Earlier nodes, so there is no cycle.
    pub parents: Vec<usize>,
    children: Vec<usize>,
}

impl Node {
    /// Whether it is the root, or the top of its branch.
    pub fn is_top(&self) -> bool {
        self.parents.first().is_none_or(|&parent| parent == 0)
    }
}

/// The root, and then the branches one after the other.
pub fn grow(concepts: usize) -> Vec<Node> {
    let random = &mut Seed::Hierarchy.random();
    let mut nodes = Vec::with_capacity(concepts);
    add(&mut nodes, &ROOT, Vec::new());
    let mut full_size = 0;
    for branch in &BRANCHES {
        let top = nodes.len();
        add(&mut nodes, branch, vec![0]);
        full_size += branch.concepts;
        while nodes.len() < concepts * full_size / CONCEPTS {
            let parents = choose_parents(&nodes, top, random);
            add(&mut nodes, branch, parents);
        }
    }
    nodes
}

fn add(nodes: &mut Vec<Node>, branch: &'static Branch, parents: Vec<usize>) {
    let child = nodes.len();
    parents.iter().for_each(|&parent| nodes[parent].children.push(child));
    nodes.push(Node { branch, parents, children: Vec::new() });
}

fn choose_parents(nodes: &[Node], top: usize, random: &mut Random) -> Vec<usize> {
    let up = |node: usize| if node == top { top } else { nodes[node].parents[0] };
    let down = |node: usize, random: &mut Random| {
        nodes[node].children.choose(random).copied().unwrap_or(node)
    };
    let any = random.random_range(top..nodes.len());
    let first = if random.random_bool(SIBLING_CHANCE) { up(any) } else { any };
    let mut parents = vec![first];
    while random.random_bool(FURTHER_PARENT_CHANCE) {
        let other = if random.random_bool(FAR_PARENT_CHANCE) {
            up(random.random_range(top..nodes.len()))
        } else {
            let cousin = down(down(up(up(first)), random), random);
            let is_taken = cousin == first || cousin == up(first);
            if is_taken { down(up(up(up(first))), random) } else { cousin }
        };
        if !parents.contains(&other) {
            parents.push(other);
        }
    }
    parents
}
