//! Finding a backbone's ImageNet weights.

#[cfg(feature = "hub")]
mod hub;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use underfoot_core::Progress;
use underfoot_nn::{Backbone, Network};

use crate::Error;

/// Where a backbone's weights come from. They are timm's safetensors files, and only training needs them.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Weights {
    /// The folder that `UNDERFOOT_WEIGHTS` names, if it is set. Otherwise `underfoot/weights` in `XDG_CACHE_HOME` or
    /// `~/.cache`, into which the `hub` feature downloads a missing file. That obeys `HF_ENDPOINT` and
    /// `HF_HUB_OFFLINE`.
    #[default]
    Automatic,
    /// A folder of files named as [`Backbone::weights_name`] says, such as `mobilenetv2_100.ra_in1k.safetensors`.
    /// Nothing is downloaded.
    Folder(PathBuf),
    /// The backbone's [`features`](Backbone::features) with values of your own. Cut after any block, it makes a
    /// smaller, quicker model.
    Given(Network),
    /// No pretraining at all, for tests and timing. Nothing ever falls back on this.
    Random {
        /// The same seed gives the same weights.
        seed: u64,
    },
}

impl Weights {
    /// The backbone up to its last feature map.
    pub fn load(&self, backbone: Backbone, progress: &dyn Progress) -> Result<Network, Error> {
        let (folder, may_download) = match (self, variable("UNDERFOOT_WEIGHTS")) {
            (Self::Given(network), _) => return Ok(network.clone()),
            (Self::Random { seed }, _) => return Ok(backbone.features().random(*seed)),
            (Self::Folder(folder), _) => (folder.clone(), false),
            (Self::Automatic, Some(folder)) => (folder, false),
            (Self::Automatic, None) => (cache_folder(), true),
        };
        let path = folder.join(format!("{}.safetensors", backbone.weights_name()));
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let source = Source::of(backbone);
                let fetched = if may_download { fetch(&source, &path, progress) } else { Err("no such file".into()) };
                fetched.map_err(|problem| Error::MissingWeights { path: path.clone(), url: source.url, problem })?
            }
            read => read.map_err(Error::io(&path))?,
        };
        backbone.features().load_safetensors(&bytes).map_err(|error| Error::WrongWeights { path, error })
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn cache_folder() -> PathBuf {
    let caches = variable("XDG_CACHE_HOME").unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cache"));
    caches.join("underfoot").join("weights")
}

/// A published file.
struct Source {
    url: String,
    #[cfg_attr(not(feature = "hub"), expect(dead_code))]
    sha256: Option<&'static str>,
}

impl Source {
    fn of(backbone: Backbone) -> Self {
        let pin = match backbone {
            Backbone::MobileNetV2 | Backbone::MobileNetV2Modified => Some((
                "5afa12513b048c79b9147a5d210e9bdc50035481",
                "55ea4fb3a96010b933710ebf44fc965b070d5cd054d3f35e44f2d1320b4a714e",
            )),
            Backbone::ResNet50 => Some((
                "767268603ca0cb0bfe326fa87277f19c419566ef",
                "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
            )),
            Backbone::Vgg16 => Some((
                "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
                "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
            )),
            Backbone::InceptionV3 => Some((
                "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
                "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
            )),
            Backbone::InceptionResNetV2 => Some((
                "836b07d7d599da247de92f148c7a07fda18afced",
                "dbea26b13a5fc8351919fed6a94222c0577ce324b2765fd081a798f837ca9d72",
            )),
            _ => None,
        };
        let hub = env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty());
        let hub = hub.as_deref().unwrap_or("https://huggingface.co").trim_end_matches('/');
        let (name, revision) = (backbone.weights_name(), pin.map_or("main", |(revision, _)| revision));
        Self { url: format!("{hub}/timm/{name}/resolve/{revision}/model.safetensors"), sha256: pin.map(|pin| pin.1) }
    }
}

#[cfg(feature = "hub")]
fn fetch(source: &Source, path: &Path, progress: &dyn Progress) -> Result<Vec<u8>, String> {
    let offline = env::var("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
    if ["1", "true", "yes", "on"].contains(&offline.as_str()) {
        return Err("HF_HUB_OFFLINE is set".into());
    }
    hub::download(source, path, progress).map_err(|error| format!("the download failed: {error}"))
}

#[cfg(not(feature = "hub"))]
fn fetch(_: &Source, _: &Path, _: &dyn Progress) -> Result<Vec<u8>, String> {
    Err("this build lacks the `hub` feature".into())
}
