"""A peer of `train`: PyTorch as DOKTERBERT's authors ran it. It is in f32, pads the MLM batch to
the longest allowed length, and gives each span sentence a pass of its own."""

import random
from typing import Any

import torch
import torch.nn.functional as F
from train_common import argument_parser, clock, evenly_spaced, report
from transformers import AutoModelForMaskedLM, AutoTokenizer, DataCollatorForLanguageModeling

# A step takes a minute on a CPU, and a small one warms up as well.
WARM_UP_BATCH = 8


def contrastive_loss(model: Any, spans: list[dict[str, Any]], work: dict[str, Any]) -> torch.Tensor:
    vectors, settings = [], work["settings"]
    for span in spans:
        token_ids = torch.tensor([span["token_ids"]], device=model.device)
        states = model(input_ids=token_ids, output_hidden_states=True).hidden_states[-1][0]
        vectors.append(states[span["start"] : span["end"]].mean(dim=0))
    own = [span["concept"] for span in spans]
    concepts = sorted(set(own))
    anchors = torch.tensor([work["anchors"][c] for c in concepts], device=model.device)
    distances = [[work["distances"][a][b] for b in concepts] for a in own]
    cosines = F.normalize(torch.stack(vectors)) @ F.normalize(anchors).T
    log_weights = -torch.tensor(distances, device=model.device) / settings["sigma"]
    positives = torch.tensor([concepts.index(c) for c in own], device=model.device)
    return F.cross_entropy(cosines / settings["temperature"] + log_weights, positives)


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    work, settings, device = arguments.workload, arguments.workload["settings"], arguments.device
    random.seed(0)
    torch.manual_seed(0)
    model = AutoModelForMaskedLM.from_pretrained(arguments.model, dtype=torch.float32)
    model.to(device).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=settings["learning_rate"])
    collate = DataCollatorForLanguageModeling(
        AutoTokenizer.from_pretrained(arguments.model),
        mlm_probability=settings["mask_rate"],
        pad_to_multiple_of=settings["max_tokens"],
    )
    mlm_losses, contrastive_losses = [], []

    def take_step(sentences: list[list[int]]) -> int:
        batch = collate([{"input_ids": ids} for ids in sentences]).to(device)
        mlm = model(**batch).loss
        # The same gradient as that of the sum, without both passes in memory at once.
        mlm.backward()
        spans = random.sample(work["spans"], work["span_batch"])
        contrastive = contrastive_loss(model, spans, work)
        (settings["alpha"] * contrastive).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), settings["clip_norm"])
        optimizer.step()
        optimizer.zero_grad()
        tokens = sum(map(len, sentences))
        mlm_losses.append((mlm.item(), tokens))
        contrastive_losses.append(contrastive.item())
        return tokens + sum(len(span["token_ids"]) for span in spans)

    for _ in range(arguments.warm_up):
        take_step(random.sample(work["sentences"], WARM_UP_BATCH))
    # Every step costs the same, so its count of real tokens must not be left to chance.
    steps = arguments.steps
    chosen = evenly_spaced(sorted(work["sentences"], key=len), steps * work["batch"])
    start = clock(device)
    tokens = sum(take_step(chosen[step::steps]) for step in range(steps))
    report(tokens, clock(device) - start, mlm_losses, contrastive_losses)


if __name__ == "__main__":
    main()
