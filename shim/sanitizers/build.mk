# What programs that were built with a sanitizer need of the preload and the engine.
$(BUILD)/lib/libshunt.so.1: $(call objects_of,shim/sanitizers/link_order.cpp)

# An engine that is itself built with a sanitizer is there to be checked.
ifeq ($(filter -fsanitize=%,$(LDFLAGS)),)
UNSEEN := memcpy memmove memset malloc calloc realloc aligned_alloc posix_memalign free mmap pthread_create
UNSEEN += memcmp strlen strcmp strncmp realpath strstr strchr strrchr snprintf vsnprintf
$(PRIVATE)/engine.so: $(call objects_of,shim/sanitizers/unseen.cpp)
$(PRIVATE)/engine.so: private override LDFLAGS += $(UNSEEN:%=-Xlinker --wrap=%)
$(call objects_of,shim/sanitizers/unseen.cpp): COMPILE_FLAGS += -fno-plt
endif
