# SPDX-License-Identifier: GPL-2.0
# The commands live in scripts/main.py; "make help" describes them.

COMMANDS := help run shell bundle test compare benchmark soak tree refresh patches kernel deb \
	    diagnose clean

# Hand over each variable as it was typed. Left to itself, make would expand
# the "$" in CMD while exporting it, and again in MAKEFLAGS.
MAKEOVERRIDES :=
typed := $(foreach v,$(.VARIABLES),$(if $(findstring command,$(origin $v)),$v))
$(foreach v,$(typed),$(eval unexport $v)$(eval export PMU_SET_$v := $$(value $v)))
export PMU_CALLER := $(value PWD)

# setpriv ends the command, and so its guests, even if make dies by SIGKILL.
.NOTPARALLEL:
.PHONY: $(COMMANDS)
$(COMMANDS):
	@test -x /usr/bin/python3 || { echo "error: run: sudo apt-get install python3" >&2; exit 1; }
	@exec setpriv --pdeathsig TERM /usr/bin/python3 scripts/main.py $@
