/* Every kernel, by kind. A back end fills its table from this list. */
#ifndef AMG_KERNELS_LIST_H
#define AMG_KERNELS_LIST_H

// clang-format off
#define AMG_KERNELS(ROW, SUM, TEAM, BLOCK) \
    /* indexing.h */ \
    ROW(gather) ROW(compact) ROW(flag_distinct) ROW(flag_used) ROW(flag_foreign) ROW(find_local) \
    ROW(renumber) ROW(ghost_bounds) TEAM(transpose_keys) ROW(transpose_starts) ROW(transpose_fill) \
    ROW(copies_pattern) ROW(measure_rows) TEAM(pack_rows) ROW(add_returned) TEAM(export_rows) \
    ROW(global_columns) ROW(clear_sums) ROW(append_starts) \
    /* trials.h */ \
    TEAM(try_team) \
    /* intake.h */ \
    ROW(take_starts) TEAM(take_columns) ROW(take_ghosts) ROW(sort_entries) TEAM(merge_entries) ROW(number_keys) \
    /* vetting.h */ \
    TEAM(vet_rows) TEAM(vet_mirrors) SUM(vet_vectors) SUM(compare_patterns) \
    /* components.h */ \
    ROW(plant_forest) ROW(find_roots) TEAM(join_trees) \
    /* links.h */ \
    BLOCK(relay) BLOCK(add_up) \
    /* product.h */ \
    TEAM(product_count) TEAM(product_fill) TEAM(tighten) \
    /* replay.h */ \
    TEAM(replay_count) TEAM(replay_record) TEAM(replay_fill) \
    /* slices.h */ \
    TEAM(slice_widths) TEAM(sort_window) TEAM(slice_bases) TEAM(slice_pages) ROW(slice_columns) \
    /* values.h */ \
    TEAM(slice_values) TEAM(row_values) \
    /* apply.h */ \
    SUM(slice_product_64) SUM(slice_product_32) TEAM(row_product_64) TEAM(row_product_32) \
    SUM(slice_product_16) TEAM(row_product_16) SUM(slice_product_narrow) TEAM(row_product_narrow) \
    SUM(slice_product_wide) TEAM(row_product_wide) SUM(combine_64) SUM(combine_32) \
    /* border.h */ \
    TEAM(flag_border) ROW(list_border) TEAM(border_entries) TEAM(border_values) TEAM(border_product) \
    /* dense.h */ \
    TEAM(densify) TEAM(sum_rows) TEAM(anchor_parts) \
    TEAM(sweep_pivot) ROW(sweep_panel) TEAM(sweep_update) ROW(sweep_finish) TEAM(dense_solve) \
    /* scaling.h */ \
    TEAM(diagonal_scale) ROW(convert) SUM(hashed_vector) \
    /* fixed_rows.h */ \
    TEAM(read_diagonal) TEAM(weigh_rows) SUM(free_rows) ROW(solve_fixed) SUM(free_residual) ROW(pin_fixed) \
    /* floating.h */ \
    TEAM(label_rows) TEAM(raise_labels) SUM(take_labels) ROW(flag_leaders) ROW(label_leaders) ROW(number_parts) \
    TEAM(sum_pieces) TEAM(sum_parts) ROW(shift_diagonal) ROW(shift_parts) SUM(remove_means) ROW(deflate) \
    /* fields.h */ \
    ROW(number_fields) TEAM(try_fields) \
    /* reorder.h */ \
    SUM(measure_locality) ROW(nearest_links) ROW(sow_seeds) ROW(grow_clusters) ROW(flag_seeds) \
    ROW(number_clusters) ROW(link_clusters) ROW(place_keys) ROW(take_places) TEAM(move_rows) ROW(move_values) \
    /* strength.h */ \
    SUM(link_weights) TEAM(survey_rows) TEAM(grade_links) TEAM(strong_links) \
    /* aggregates.h */ \
    ROW(roots_start) ROW(roots_spread) SUM(roots_decide) ROW(roots_flag) ROW(number_roots) ROW(join) \
    /* classical.h */ \
    TEAM(largest_pull) TEAM(depend) SUM(split) ROW(links_to_roots) ROW(links_to_others) \
    /* modes.h */ \
    TEAM(square_entries) ROW(find_nodes) ROW(list_members) TEAM(root_entries) ROW(cut_modes) ROW(factor_modes) \
    TEAM(smooth_modes) \
    /* prolongator.h */ \
    ROW(tentative) ROW(prolongator) ROW(inherit) \
    /* cg.h */ \
    ROW(cg_step) SUM(cg_residual) ROW(cg_direction) \
    /* krylov.h */ \
    ROW(rescale) TEAM(multi_dot) TEAM(multi_dot_finish) SUM(multi_update) SUM(pipecg_update) \
    /* schwarz.h */ \
    ROW(block_keys) ROW(block_selection) ROW(block_triangle) ROW(factor_start) TEAM(factor_wave) \
    SUM(factor_review) TEAM(block_solve) ROW(block_add) ROW(block_bounds) ROW(block_detach) \
    /* poisson.h */ \
    ROW(poisson_count) ROW(poisson_rows) ROW(poisson_error)
// clang-format on

#define AMG_KERNEL_ID(name) KERNEL_##name,
typedef enum {
    AMG_KERNELS(AMG_KERNEL_ID, AMG_KERNEL_ID, AMG_KERNEL_ID, AMG_KERNEL_ID) KERNEL_COUNT
} kernel_id;

#endif
