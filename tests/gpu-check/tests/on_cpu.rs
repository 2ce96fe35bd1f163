//! The program's own code, at a small size on the CPU.

use std::process::{Command, Output};

use ontobert_test_support::{python, repository, stdout_of};

fn gpu_check(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ontobert-gpu-check"));
    command.current_dir(repository()).args(["--size", "small"]).args(arguments.split(' '));
    command
}

fn lines_with<'a>(printed: &'a str, part: &str) -> Vec<&'a str> {
    printed.lines().filter(|line| line.contains(part)).collect()
}

#[test]
fn every_check_passes_and_the_peers_have_the_same_losses() {
    let mut command = gpu_check("--device cpu --peak 1 --peers trainer,authors --python");
    let printed = stdout_of(command.arg(python("").get_program()));
    assert!(printed.ends_with("all 25 checks passed\n"), "{printed}");
    assert_eq!(lines_with(&printed, "% of 1 ").len(), 2, "{printed}");
    assert_eq!(lines_with(&printed, "times that").len(), 2, "{printed}");
}

#[test]
fn a_missing_peer_is_not_measured_and_stops_nothing() {
    let printed = stdout_of(&mut gpu_check("--device cpu --only speed --python no-such-python"));
    assert_eq!(lines_with(&printed, "not measured").len(), 2, "{printed}");
    assert_eq!(lines_with(&printed, "give --peak").len(), 2, "{printed}");
}

#[test]
fn a_peer_with_another_loss_fails_the_run() {
    let scripts = tempfile::tempdir().unwrap();
    let report =
        r#"{"tokens": 1, "seconds": 1, "mlm_losses": [[1, 500]], "contrastive_losses": []}"#;
    std::fs::write(scripts.path().join("train_trainer.py"), format!("echo '{report}'")).unwrap();
    let mut command = gpu_check("--device cpu --only speed --peers trainer --python sh --scripts");
    let Output { status, stdout, .. } = command.arg(scripts.path()).output().unwrap();
    assert_eq!(status.code(), Some(1));
    assert!(String::from_utf8(stdout).unwrap().contains("FAILED  the first steps of `Trainer`"));
}

#[test]
fn without_a_gpu_the_make_target_says_so_and_fails() {
    let refusal = |programs: &str| {
        let mut make = Command::new("make");
        make.arg("gpu-check").arg(format!("BIN={programs}")).current_dir(repository());
        let output = make.env("CUDA_VISIBLE_DEVICES", "").output().unwrap();
        assert!(!output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    let (programs, _) = env!("CARGO_BIN_EXE_ontobert-gpu-check").rsplit_once('/').unwrap();
    assert!(refusal(programs).contains("no GPU can be used"));
    assert!(refusal("no-such-folder").contains("no-such-folder/ontobert-gpu-check is not built"));
}
