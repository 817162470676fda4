# cmake -DSYMBOL=name -DFILES=a,b -DOUTPUT=name.c -P embed.cmake: joins the files into one C string.
string(REPLACE "," ";" files "${FILES}")
set(bytes "")
foreach(file ${files})
  file(READ ${file} hex HEX)
  string(APPEND bytes "${hex}")
endforeach()
string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
file(WRITE ${OUTPUT} "const char ${SYMBOL}[] = {${bytes} 0};\n")
