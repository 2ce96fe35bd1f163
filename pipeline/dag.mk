# The stage graph. `ontobert plan` compares each job's stored fingerprint with the recipe's, and
# writes the jobs that differ to OUT/plan.mk, with their dependencies. Needs BIN, the programs.

RECIPE ?= data/sample.toml
OUT ?= out
STAGES := ontology ingest parse spans link-exact link-embed distance vocab tokenize anchors \
  train finetune evaluate

# libtorch's idle threads spin for milliseconds by default. Beside one other busy process that
# makes training 1.7 times as slow, and on an idle machine it gains nothing measurable.
export GOMP_SPINCOUNT ?= 1000

quote = '$(subst ','\'',$(1))'

.PHONY: all graph $(STAGES)

# One plan serves all goals of a call, so that `make -j distance tokenize` runs no job twice.
all $(STAGES): graph
	@:

graph:
	@$(call quote,$(BIN)/ontobert) plan --recipe $(call quote,$(RECIPE)) --out $(call quote,$(OUT)) \
	  $(foreach pair,$(SET),--set $(call quote,$(pair))) $(if $(THREADS),--threads $(THREADS)) \
	  $(filter all $(STAGES),$(MAKECMDGOALS)) && \
	$(MAKE) -f $(call quote,$(OUT)/plan.mk)
