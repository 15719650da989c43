# src/output/html/page.c embeds the page's script and style with .incbin, which the compiler's dependency files do not list.
file(GLOB PAGE_FILES CONFIGURE_DEPENDS src/output/html/script/*.js src/output/html/script/*.css)
set_source_files_properties(src/output/html/page.c PROPERTIES
    OBJECT_DEPENDS "${PAGE_FILES}"
    COMPILE_DEFINITIONS PFL_PAGE_FOLDER="${PROJECT_SOURCE_DIR}/src/output/html/script")
