# Sets the bound on Envoy's heap, here to 2 GiB. Envoy begins to drop large uploads at 60% of it.
# Change: the number of bytes. The loaded config counts too, and this takes the place of the room that is printed for it.
bootstrap:
  overload_manager:
    resource_monitors:
      - name: envoy.resource_monitors.fixed_heap
        typed_config: { max_heap_size_bytes: 2147483648 }
