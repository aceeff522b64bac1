<?xml version='1.0' encoding='UTF-8'?><!DOCTYPE collection SYSTEM 'BioC.dtd'>
<collection>
<document><id>nota-3</id>
<passage><offset>0</offset><text>Mensaje</text>
</passage>
<passage><offset>8</offset><text>🙂 de su hermana. Es panadera en León. Acude al Centro "La Noria" desde 2018. </text>
<annotation><infon key="type">FAMILIARES_SUJETO_ASISTENCIA</infon><infon key="identifier">D16</infon><location offset="16" length="7"/><text>hermana</text></annotation>
<annotation><infon key="type">PROFESION</infon><infon key="identifier">D28</infon><location offset="28" length="11"/><text>panadera en</text></annotation>
<annotation><infon key="type">TERRITORIO</infon><infon key="identifier">D40</infon><location offset="40" length="4"/><text>León</text></annotation>
<annotation><infon key="type">CENTRO_SALUD</infon><infon key="identifier">D55</infon><location offset="55" length="17"/><text>Centro "La Noria"</text></annotation>
<annotation><infon key="type">FECHAS</infon><infon key="identifier">D79</infon><location offset="79" length="4"/><text>2018</text></annotation>
</passage>
</document>
<document><id>nota-4</id>
<passage><offset>0</offset><text>Exploración</text>
</passage>
<passage><offset>12</offset><text>sin hallazgos. Se mantiene el tratamiento. </text>
</passage>
</document>
</collection>